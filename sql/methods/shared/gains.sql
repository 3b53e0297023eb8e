-- Information gain, less the expected gain of a random attribute with as many values. At least 1e-4.
-- Bins are first merged into eight bands, so that a number is not penalized for its fine binning.
-- One row per attribute.
-- Reads: bin_ordinals, counts, entropy. Parameters: class_count.
WITH cumulative AS (
    SELECT
        value_id,
        2 * sum(row_count) OVER (PARTITION BY attribute_id ORDER BY bin_ordinal) - row_count AS twice_midpoint,
        greatest(sum(row_count) OVER (PARTITION BY attribute_id), 1) AS binned_rows
    FROM bin_ordinals
    WHERE is_bin AND bin_count > 8
),

bands AS (
    SELECT value_id, $ORDINAL_SPAN + (4 * twice_midpoint) // binned_rows AS band FROM cumulative
    UNION ALL
    SELECT value_id, bin_ordinal AS band FROM bin_ordinals
    WHERE NOT (is_bin AND bin_count > 8)
),

by_class AS (
    SELECT c.attribute_id, b.band, sum(c.row_count) AS n
    FROM counts AS c
    INNER JOIN bands AS b ON c.value_id = b.value_id
    GROUP BY c.attribute_id, b.band, c.class_id
),

by_band AS (
    -- Rows times class entropy, in nats.
    SELECT attribute_id, sum(n) AS n, n_ln_n(sum(n)) - sum(n_ln_n(n)) AS nats FROM by_class
    GROUP BY attribute_id, band
)

SELECT
    b.attribute_id,
    greatest(round_to_scale(
        min(e.entropy) - (sum(b.nats) + (count(*) - 1) * ($class_count - 1) / 2) / (sum(b.n) * ln(2.0)), 1e9
    ), 1e-4) AS gain
FROM by_band AS b
CROSS JOIN entropy AS e
GROUP BY b.attribute_id
