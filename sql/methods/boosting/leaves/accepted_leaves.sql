-- A round's leaves, unless it was rejected: their rows, and their values with three classes to a word.
-- One row per tree, leaf and word.
-- Reads: leaf_updates, progress. Parameters: leaf_count, pass_count, trees_per_round.
WITH numbered AS (
    SELECT
        u.row_count,
        cast(p.tree_count - $trees_per_round + (u.leaf_id - 1) % $trees_per_round AS INTEGER) AS tree_id,
        cast(((u.leaf_id - 1) // $trees_per_round) % $leaf_count AS INTEGER) AS leaf_index,
        cast((u.leaf_id - 1) // ($leaf_count * $trees_per_round) AS INTEGER) AS output_index,
        cast(p.step_size * u.leaf_update__pass * $SCORE_SCALE AS BIGINT) AS score__pass
    FROM leaf_updates AS u
    CROSS JOIN progress AS p
    WHERE p.step_size > 0
)

SELECT
    tree_id, leaf_index, output_index // $CLASSES_PER_WORD AS word_id, cast(sum(row_count) AS BIGINT) AS row_count,
    cast(sum(score__pass * shift_left(1, output_index % $CLASSES_PER_WORD * $SCORE_BITS)) AS BIGINT) AS word__pass
FROM numbered
GROUP BY 1, 2, 3
