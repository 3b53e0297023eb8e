-- The `top_k` leaves that most change the difference between the logits of each row's two most probable classes.
-- One row per input row, such leaf and class group.
-- Reads: class_scores, leaf_values, row_leaves. Parameters: first_class_id, top_k, word_count.
WITH ranked_classes AS (
    SELECT row_id, class_id, row_number() OVER (PARTITION BY row_id ORDER BY ranking_score DESC, class_id ASC) AS rank
    FROM class_scores
),

top_classes AS (
    SELECT
        row_id, (class_id - $first_class_id) // $CLASSES_PER_GROUP AS class_group,
        (class_id - $first_class_id) % $CLASSES_PER_GROUP AS output_index, 3 - 2 * rank AS sign
    FROM ranked_classes
    WHERE rank <= 2 AND class_id >= $first_class_id
),

effects AS (
    SELECT
        r.row_id,
        r.tree_id,
        r.leaf_index,
        sum(c.sign * get_signed_field(
            sum_over(CASE WHEN c.output_index // $CLASSES_PER_WORD = $word_index THEN v.scores__word ELSE 0 END),
            c.output_index % $CLASSES_PER_WORD, $SCORE_BITS, $SCORE_BIAS
        )) AS effect
    FROM row_leaves AS r
    INNER JOIN top_classes AS c ON r.row_id = c.row_id
    INNER JOIN leaf_values AS v ON r.tree_id = v.tree_id AND r.leaf_index = v.leaf_index
    WHERE c.class_group = v.class_group
    GROUP BY r.row_id, r.tree_id, r.leaf_index
),

ranked_leaves AS (
    SELECT *, row_number() OVER (PARTITION BY row_id ORDER BY abs(effect) DESC, tree_id ASC) AS rank FROM effects
    WHERE effect <> 0
)

SELECT r.row_id, r.rank, v.*
FROM ranked_leaves AS r
INNER JOIN leaf_values AS v ON r.tree_id = v.tree_id AND r.leaf_index = v.leaf_index
WHERE r.rank <= $top_k
