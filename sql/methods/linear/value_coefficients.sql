-- A solution over the features, as one coefficient per value, centered within its attribute.
-- One row per value and class.
-- Reads: features, solution.
WITH summed AS (
    SELECT f.attribute_id, f.value_id, s.class_id, min(f.frequency) AS frequency, sum(f.x * s.coefficient) AS total
    FROM features AS f
    INNER JOIN solution AS s ON f.feature_id = s.feature_id
    GROUP BY f.attribute_id, f.value_id, s.class_id
),

means AS (
    SELECT attribute_id, class_id, sum(frequency * total) AS total FROM summed
    GROUP BY attribute_id, class_id
)

SELECT s.value_id, s.class_id, s.total - m.total AS coefficient
FROM summed AS s
INNER JOIN means AS m ON s.attribute_id = m.attribute_id AND s.class_id = m.class_id
