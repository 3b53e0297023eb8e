-- As row_logits.sql, but for each token or bigram separately.
-- One row per input row, token or bigram, and class group.
-- Reads: coefficients, matched_terms. Parameters: output_count, quantization_step, unpacked_columns.
WITH unpacked AS (
    SELECT m.row_id, m.attribute_id, m.tokens, c.class_group, c.squared_weight, $unpacked_columns
    FROM matched_terms AS m
    INNER JOIN coefficients AS c ON m.term_id = c.term_id
),

summed AS (
    SELECT
        row_id, attribute_id, tokens, class_group, sum(quantized__output) AS quantized__output,
        $quantization_step / sqrt(sum(sum(squared_weight)) OVER (PARTITION BY row_id, class_group)) AS scale
    FROM unpacked
    GROUP BY row_id, attribute_id, tokens, class_group
)

SELECT row_id, attribute_id, tokens, class_group, scale * quantized__output AS logit__output FROM summed
