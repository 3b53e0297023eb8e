-- The fine bins between two thresholds become one value, with the first one's id. Other values are unchanged.
-- One row per value before merging.
-- Reads: domain, kinds, thresholds.
WITH merged AS (
    SELECT
        d.value_id,
        d.attribute_id,
        CASE WHEN k.is_binned AND d.key = '#' THEN count(t.bin_threshold) ELSE -d.code END AS merged_bin
    FROM domain AS d
    INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
    LEFT JOIN thresholds AS t ON d.attribute_id = t.attribute_id AND d.code > t.bin_threshold
    GROUP BY d.value_id, d.attribute_id, d.code, d.key, k.is_binned
)

SELECT value_id, min(value_id) OVER (PARTITION BY attribute_id, merged_bin) AS coarse_id FROM merged
