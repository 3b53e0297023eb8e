-- The value and sub-bin of each raw value. Value 0 is one unseen in training, and matches nothing.
-- One row per column, raw value, and attribute derived from the column.
-- Reads: date_part_values, keyed_values, known_keys, sub_bin_thresholds.
WITH coded AS (
    SELECT
        r.attribute_id,
        r.raw_value,
        coalesce(v.value_id, 0) AS value_id,
        coalesce(max(f.sub_bin), 0) AS sub_bin,
        r.key = '' AS is_missing,
        r.is_out_of_range,
        r.is_after_range
    FROM keyed_values AS r
    LEFT JOIN known_keys AS v
        ON
            r.attribute_id = v.attribute_id AND r.key = v.key AND r.exact = v.exact
            AND r.number > v.low AND r.number <= v.high
    LEFT JOIN sub_bin_thresholds AS f ON v.value_id = f.value_id AND r.number > f.threshold
    GROUP BY r.attribute_id, r.raw_value, v.value_id, r.key, r.is_out_of_range, r.is_after_range
)

SELECT attribute_id AS column_id, raw_value AS column_value, * FROM coded
UNION ALL
SELECT p.column_id, p.column_value, c.*
FROM date_part_values AS p
INNER JOIN coded AS c ON p.attribute_id = c.attribute_id AND p.raw_value = c.raw_value
