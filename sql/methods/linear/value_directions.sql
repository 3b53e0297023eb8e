-- What a step of 1 along the direction adds to each value's coefficients.
-- One row per value and class group.
-- Reads: design, directions. Parameters: first_class_id, output_count.
WITH grouped AS (
    SELECT
        feature_id,
        cast((class_id - $first_class_id) // $output_count AS INTEGER) AS class_group,
        sum(indicator((class_id - $first_class_id) % $output_count = $output_index) * direction) AS direction__output
    FROM directions
    GROUP BY 1, 2
)

SELECT f.value_id, g.class_group, sum(f.x * g.direction__output) AS direction__output
FROM design AS f
INNER JOIN grouped AS g ON f.feature_id = g.feature_id
GROUP BY f.value_id, g.class_group
