-- What a row's text adds to each logit: the sum of its terms' coefficients over the L2 norm of their weights, so that a
-- long text counts no more than a short one.
-- One row per input row with a known term, and class group.
-- Reads: packed_sums. Parameters: output_count, quantization_step, unpacked_columns.
WITH unpacked AS (
    SELECT row_id, class_group, squared_weight, $unpacked_columns FROM packed_sums
),

summed AS (
    SELECT
        row_id, class_group, $quantization_step / sqrt(sum(squared_weight)) AS scale,
        sum(quantized__output) AS quantized__output
    FROM unpacked
    GROUP BY row_id, class_group
)

SELECT row_id, class_group, scale * quantized__output AS logit__output FROM summed
