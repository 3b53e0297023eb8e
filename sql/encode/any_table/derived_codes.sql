-- The rows of codes.sql for derived attributes. Their numbers seldom repeat, so each cell searches the thresholds.
-- One row per input row and derived attribute.
-- Reads: derived_cells, domain, kinds, sub_bin_thresholds.
WITH lower_bounds AS (
    SELECT d.attribute_id, d.value_id, 0 AS sub_bin, d.low
    FROM domain AS d
    INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
    WHERE k.is_binned AND d.key = '#'
    UNION ALL
    SELECT d.attribute_id, d.value_id, t.sub_bin, t.threshold AS low
    FROM sub_bin_thresholds AS t
    INNER JOIN domain AS d ON t.value_id = d.value_id
)

SELECT
    c.row_id,
    c.attribute_id,
    coalesce(b.value_id, v.value_id, 0) AS value_id,
    coalesce(b.sub_bin, 0) AS sub_bin,
    c.number IS NULL AS is_missing,
    indicator(c.number < k.minimum OR c.number > k.maximum) AS is_out_of_range,
    0 AS is_after_range,
    coalesce(c.raw_value, as_text(c.number)) AS raw_value
FROM derived_cells AS c
INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
ASOF LEFT JOIN lower_bounds AS b ON c.attribute_id = b.attribute_id AND c.number > b.low
LEFT JOIN domain AS v
    ON
        c.attribute_id = v.attribute_id AND v.exact = coalesce(c.number, 0)
        AND v.key = CASE WHEN c.number IS NULL THEN '' WHEN c.is_category THEN '#' END
