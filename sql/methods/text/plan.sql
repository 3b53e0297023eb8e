-- The sizes of a text model. The classes from `first_class_id` on get coefficients, in groups of equal size. Training
-- costs characters times classes, and storage costs terms times classes, so each product has a budget.
-- One row per fit.
-- Parameters: class_count, first_class_id, max_group_size.
WITH classes AS (
    SELECT output_count, (output_count + $max_group_size - 1) // $max_group_size AS group_count
    FROM (SELECT greatest($class_count - $first_class_id + 1, 1) AS output_count) AS counted
)

SELECT
    group_count,
    (output_count + group_count - 1) // group_count AS group_size,
    clamp(200000000 // output_count, 2000000, 20000000) AS max_characters,
    least(3000000 // output_count, 50000) AS max_terms
FROM classes
