-- The leaves of one pass as they are stored: their rows in training, and a column per word of their values.
-- One row per tree, leaf and class group.
-- Reads: leaf_words. Parameters: has_one_group, pass_word, tree_count, word_count.
SELECT
    tree_id,
    leaf_index,
    cast(word_id // $WORDS_PER_CLASS_GROUP AS INTEGER) AS class_group,
    cast(CASE
        WHEN $has_one_group THEN sum(row_count) ELSE sum(sum(row_count)) OVER (PARTITION BY tree_id, leaf_index)
    END AS BIGINT) AS row_count,
    cast(sum(CASE WHEN word_id % $WORDS_PER_CLASS_GROUP = $word_index THEN $pass_word ELSE 0 END) AS BIGINT)
        AS scores__word
FROM leaf_words
WHERE tree_id < $tree_count
GROUP BY 1, 2, 3
