-- Embeds each attribute's bin ordinals in a few dimensions. The distance between rows is the L1 distance there.
-- Dimension 0 is the order of bins, dimension -p is one-hot for ordinal p, and dimension k is P(class k), smoothed.
-- One row per attribute, dimension and bin ordinal.
-- Reads: bin_ordinals, class_counts, counts. Parameters: first_class_id.
WITH ordinals AS (
    SELECT
        attribute_id, bin_ordinal, bool_or(is_ordered) AS is_ordered, bool_or(is_bin) AS is_bin,
        max(CASE WHEN is_bin AND bin_count > 1 THEN (bin / (bin_count - 1) + scaled_mean) / 2 ELSE 0 END) AS coordinate,
        cast(sum(row_count) AS BIGINT) AS row_count
    FROM bin_ordinals
    GROUP BY attribute_id, bin_ordinal
),

by_class AS (
    SELECT b.attribute_id, b.bin_ordinal, c.class_id, cast(sum(c.row_count) AS DOUBLE) AS row_count
    FROM counts AS c
    INNER JOIN bin_ordinals AS b ON c.value_id = b.value_id
    GROUP BY b.attribute_id, b.bin_ordinal, c.class_id
),

totals AS (
    SELECT attribute_id, bin_ordinal, sum(row_count) AS row_count FROM by_class
    GROUP BY attribute_id, bin_ordinal
)

SELECT attribute_id, 0 AS dimension, bin_ordinal, row_count, round_to_scale(coordinate, 1e9) AS coordinate FROM ordinals
WHERE is_ordered
UNION ALL
SELECT
    s.attribute_id, -p.bin_ordinal AS dimension, s.bin_ordinal, s.row_count,
    indicator(s.bin_ordinal = p.bin_ordinal) * CASE WHEN s.is_ordered THEN 0.5 ELSE 1.0 END AS coordinate
FROM ordinals AS s
INNER JOIN ordinals AS p ON s.attribute_id = p.attribute_id AND p.bin_ordinal > 0 AND NOT p.is_bin
UNION ALL
SELECT
    s.attribute_id, k.class_id AS dimension, s.bin_ordinal, s.row_count,
    round_to_scale((coalesce(c.row_count, 0) + 2 * k.share) / (coalesce(t.row_count, 0) + 2), 1e9) AS coordinate
FROM ordinals AS s
CROSS JOIN class_counts AS k
LEFT JOIN totals AS t ON s.attribute_id = t.attribute_id AND s.bin_ordinal = t.bin_ordinal
LEFT JOIN by_class AS c ON s.attribute_id = c.attribute_id AND s.bin_ordinal = c.bin_ordinal AND k.class_id = c.class_id
WHERE k.class_id >= $first_class_id
