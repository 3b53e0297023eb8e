-- predicted_classes.sql and predictions.sql with no aggregation, for rows that have a probability column per class.
-- One row per input row.
-- Reads: probabilities. Parameters: class_count, classes, passthrough_columns, positive_id, threshold.
WITH ranked AS (
    SELECT
        *,
        max_over(
            CASE
                WHEN $class_index + 1 = $positive_id AND cast($threshold AS DOUBLE) IS NOT NULL THEN -1
                ELSE
                    cast(floor(1e9 * probability__class + 0.5) AS BIGINT) * $CLASS_SPAN
                    + $CLASS_SPAN - 1 - $class_index
            END
        ) AS argmax_key,
        round_to_scale(sum_over(indicator($class_index + 1 = $positive_id) * probability__class), 1e12)
            AS positive_probability
    FROM probabilities
),

predicted AS (
    SELECT
        *,
        CASE
            WHEN positive_probability >= cast($threshold AS DOUBLE) THEN $positive_id
            ELSE $CLASS_SPAN - argmax_key % $CLASS_SPAN
        END AS class_id
    FROM ranked
)

SELECT
    $passthrough_columns,
    get_element($classes, class_id) AS class,
    round_to_scale(sum_over(indicator($class_index + 1 = class_id) * probability__class), 1e12) AS confidence
FROM predicted
