-- Packed leaf values as logits.
-- One row per packed row and output class of its group.
-- Reads: labels, packed. Parameters: first_class_id, passthrough_columns, word_count.
SELECT
    $passthrough_columns,
    k.class_id,
    1.0 / $SCORE_SCALE * get_signed_field(
        sum_over(
            indicator(((k.class_id - $first_class_id) % $CLASSES_PER_GROUP) // $CLASSES_PER_WORD = $word_index)
            * p.scores__word
        ),
        (k.class_id - $first_class_id) % $CLASSES_PER_WORD, $SCORE_BITS, $SCORE_BIAS
    ) AS logit
FROM packed AS p
INNER JOIN labels AS k ON p.class_group = (k.class_id - $first_class_id) // $CLASSES_PER_GROUP
WHERE k.class_id >= $first_class_id
