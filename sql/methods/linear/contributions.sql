-- How much each value raises the logit of its row's target class above the mean of all classes.
-- One row per input row and attribute with a known value.
-- Reads: codes, coefficients, targets. Parameters: is_binary.
WITH all_classes AS (
    SELECT value_id, class_id, coefficient FROM coefficients
    UNION ALL
    SELECT value_id, 1 AS class_id, 0.0 AS coefficient FROM coefficients
    WHERE $is_binary
),

centered AS (
    SELECT value_id, class_id, coefficient - avg(coefficient) OVER (PARTITION BY value_id) AS contribution
    FROM all_classes
)

SELECT c.row_id, c.attribute_id, v.contribution
FROM codes AS c
INNER JOIN targets AS t ON c.row_id = t.row_id
INNER JOIN centered AS v ON c.value_id = v.value_id AND t.class_id = v.class_id
