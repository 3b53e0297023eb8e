-- The class with the highest ranking score, and among ties the lowest id. With a threshold, the positive class is
-- predicted exactly when its probability reaches it. Score and class share one integer, so one `max` is an argmax.
-- projected_predictions.sql applies the same rule to a column per class.
-- One row per input row.
-- Reads: class_scores. Parameters: positive_id, threshold.
WITH ranked AS (
    SELECT
        row_id,
        max(
            CASE
                WHEN class_id = $positive_id AND cast($threshold AS DOUBLE) IS NOT NULL THEN -1
                ELSE cast(ranking_score AS BIGINT) * $CLASS_SPAN + $CLASS_SPAN - 1 - class_id
            END
        ) AS argmax_key,
        round_to_scale(max(CASE WHEN class_id = $positive_id THEN probability ELSE 0 END), 1e12) AS positive_probability
    FROM class_scores
    GROUP BY row_id
)

SELECT
    row_id,
    cast(
        CASE
            WHEN positive_probability >= cast($threshold AS DOUBLE) OR argmax_key < 0 THEN $positive_id
            ELSE $CLASS_SPAN - 1 - argmax_key % $CLASS_SPAN
        END AS INTEGER
    ) AS class_id,
    positive_probability
FROM ranked
