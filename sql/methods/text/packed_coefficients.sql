-- The coefficients as they are stored: quantized, and three classes to an integer, so that one sum adds all three.
-- One row per term and class group.
-- Reads: coefficients. Parameters: first_class_id, output_count, quantization_step, word_count.
WITH indexed AS (
    SELECT
        term_id,
        squared_weight,
        (class_id - $first_class_id) // $output_count AS class_group,
        (class_id - $first_class_id) % $output_count AS output_index,
        cast(floor(coefficient / $quantization_step + 0.5) AS BIGINT) AS quantized
    FROM coefficients
),

packed AS (
    SELECT
        term_id, class_group, output_index // $CLASSES_PER_WORD AS word, min(squared_weight) AS squared_weight,
        cast(sum(quantized * shift_left(1, output_index % $CLASSES_PER_WORD * $SCORE_BITS)) AS BIGINT) AS scores
    FROM indexed
    GROUP BY term_id, class_group, output_index // $CLASSES_PER_WORD
)

SELECT
    term_id, class_group, min(squared_weight) AS squared_weight,
    cast(sum(indicator(word = $word_index) * scores) AS BIGINT) AS scores__word
FROM packed
GROUP BY term_id, class_group
