-- Each value as a point. Bins lie along axis -1 at their standardized means. A category or a missing number is one-hot
-- encoded on its own axis. Unseen and rare values stay at the origin.
-- One row per value.
-- Reads: bin_ordinals.
WITH moments AS (
    SELECT
        attribute_id,
        sum(row_count * quantize(scaled_mean)) / sum(row_count) AS mean,
        sum(row_count * quantize(scaled_mean) * quantize(scaled_mean)) / sum(row_count) AS mean_square
    FROM bin_ordinals
    WHERE is_bin AND row_count > 0
    GROUP BY attribute_id
)

SELECT
    p.value_id,
    p.attribute_id,
    CASE WHEN p.is_bin THEN -1 ELSE p.bin_ordinal END AS axis,
    CASE
        WHEN NOT p.is_bin THEN indicator(p.bin_ordinal > 0)
        WHEN m.mean_square - m.mean * m.mean > 1e-12
            THEN quantize((quantize(p.scaled_mean) - m.mean) / sqrt(m.mean_square - m.mean * m.mean))
        ELSE 0
    END AS coordinate
FROM bin_ordinals AS p
LEFT JOIN moments AS m ON p.attribute_id = m.attribute_id
