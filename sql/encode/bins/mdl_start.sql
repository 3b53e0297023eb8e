-- Fayyad-Irani binning starts with one open interval per attribute. Where an attribute has over `max_numbers` distinct
-- numbers, each run of adjacent numbers is represented by its maximum.
-- One row per attribute, number and class.
-- Reads: keyed_values, kinds, raw_class_counts. Parameters: max_numbers.
WITH points AS (
    SELECT
        r.attribute_id,
        r.number,
        t.class_id,
        t.row_count,
        (dense_rank() OVER (PARTITION BY r.attribute_id ORDER BY r.number) - 1)
        // ((k.raw_value_count + $max_numbers - 1) // $max_numbers) AS run
    FROM keyed_values AS r
    INNER JOIN kinds AS k ON r.attribute_id = k.attribute_id
    INNER JOIN raw_class_counts AS t
        ON
            r.attribute_id = t.attribute_id AND r.raw_value = t.raw_value
            AND coalesce(r.typed_number, 0) = coalesce(t.typed_number, 0)
    WHERE k.is_binned AND r.key = '#'
)

SELECT
    attribute_id,
    max(max(number)) OVER (PARTITION BY attribute_id, run) AS number,
    class_id,
    cast(sum(row_count) AS DOUBLE) AS row_count,
    -1e308 AS interval_id,
    true AS is_open
FROM points
GROUP BY attribute_id, run, class_id
