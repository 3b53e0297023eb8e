-- The contributions of a linear model. A coefficient is centered over the classes, which leaves the softmax unchanged,
-- and then over the training rows, whose mean moves to the base (attribute 0). An absent coefficient is 0.
-- One row per row of `targets` and attribute, and one for its base.
-- Reads: codes, coefficients, counts, intercepts, targets. Parameters: class_count.
WITH value_means AS (
    SELECT value_id, quantize_fine(sum(coefficient) / $class_count) AS coefficient FROM coefficients
    GROUP BY value_id
),

value_counts AS (
    SELECT attribute_id, value_id, sum(row_count) AS row_count FROM counts
    GROUP BY attribute_id, value_id
),

attribute_means AS (
    SELECT
        n.attribute_id, p.class_id,
        quantize_fine(sum(n.row_count * (coalesce(v.coefficient, 0) - coalesce(m.coefficient, 0))) / sum(n.row_count))
            AS coefficient
    FROM value_counts AS n
    CROSS JOIN intercepts AS p
    LEFT JOIN coefficients AS v ON n.value_id = v.value_id AND p.class_id = v.class_id
    LEFT JOIN value_means AS m ON n.value_id = m.value_id
    GROUP BY n.attribute_id, p.class_id
),

bases AS (
    SELECT p.class_id, p.intercept - avg(p.intercept) OVER () + sum(a.coefficient) AS contribution
    FROM intercepts AS p
    INNER JOIN attribute_means AS a ON p.class_id = a.class_id
    GROUP BY p.class_id, p.intercept
),

cells AS (
    SELECT c.row_id, t.class_id, c.attribute_id, coalesce(nullif(c.value_id, 0), -c.attribute_id) AS value_id
    FROM codes AS c
    INNER JOIN targets AS t ON c.row_id = t.row_id
)

SELECT
    c.row_id, c.class_id, c.attribute_id,
    coalesce(v.coefficient, 0) - coalesce(m.coefficient, 0) - coalesce(a.coefficient, 0) AS contribution
FROM cells AS c
LEFT JOIN coefficients AS v ON c.value_id = v.value_id AND c.class_id = v.class_id
LEFT JOIN value_means AS m ON c.value_id = m.value_id
LEFT JOIN attribute_means AS a ON c.attribute_id = a.attribute_id AND c.class_id = a.class_id
UNION ALL
SELECT t.row_id, t.class_id, 0 AS attribute_id, b.contribution
FROM targets AS t
INNER JOIN bases AS b ON t.class_id = b.class_id
