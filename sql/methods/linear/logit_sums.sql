-- Each row's logits: the intercept, plus its values' coefficients. A group of classes shares a row, so that one join
-- serves them all.
-- One row per row of `sample_values` and class group.
-- Reads: coefficients, intercepts, sample_values. Parameters: first_class_id, output_count.
WITH terms AS (
    SELECT value_id, class_id - $first_class_id AS output_index, quantize(coefficient) AS logit FROM coefficients
    WHERE value_id > 0
    UNION ALL
    SELECT 0 AS value_id, class_id - $first_class_id AS output_index, quantize(intercept) AS logit FROM intercepts
    WHERE class_id >= $first_class_id
),

grouped AS (
    SELECT
        value_id,
        output_index // $output_count AS class_group,
        sum(indicator(output_index % $output_count = $output_index) * logit) AS logit__output
    FROM terms
    GROUP BY 1, 2
)

SELECT c.row_id, g.class_group, sum(g.logit__output) AS logit__output
FROM sample_values AS c
INNER JOIN grouped AS g ON c.value_id = g.value_id
GROUP BY c.row_id, g.class_group
