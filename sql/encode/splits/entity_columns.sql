-- The ID columns that identify the entity of a row, the coarsest first. One named after a customer, a patient or the
-- like need only repeat. Any other must have small groups whose rows mostly share a label.
-- One row per such column.
-- Reads: raw_value_counts. Parameters: entity_attributes, id_attributes.
WITH by_value AS (
    SELECT attribute_id, sum(row_count) AS n, sum(row_count * (row_count - 1.0)) AS agreeing_pairs
    FROM raw_value_counts
    WHERE attribute_id IN ($id_attributes) AND raw_value <> ''
    GROUP BY attribute_id, raw_value, typed_number
),

by_label AS (
    SELECT sum(row_count) AS n FROM raw_value_counts
    WHERE attribute_id = (SELECT min(v.attribute_id) FROM by_value AS v)
    GROUP BY label
),

baseline AS (
    SELECT sum(1.0 * n * n) / pow(sum(n), 2) AS agreement FROM by_label
)

SELECT v.attribute_id, count(*) AS group_count
FROM by_value AS v
CROSS JOIN baseline AS c
GROUP BY v.attribute_id
HAVING
    count(*) >= 20 AND sum(v.n) >= 1.02 * count(*) AND (
        v.attribute_id IN ($entity_attributes) OR (
            sum(v.n) <= 30 * count(*)
            AND sum(v.agreeing_pairs) >= sum(v.n * (v.n - 1.0)) * (1 + min(c.agreement)) / 2
        )
    )
ORDER BY group_count, v.attribute_id
