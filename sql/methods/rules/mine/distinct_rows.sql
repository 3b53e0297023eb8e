-- Rows of one class that satisfy the same frequent conditions are counted together, under the lowest row_id.
-- One row per class and set of frequent conditions.
-- Reads: codes, key_fields. Parameters: is_weighted, word_count.
WITH keyed AS (
    SELECT
        c.row_id, c.class_id, CASE WHEN $is_weighted THEN min(c.row_count) ELSE 1 END AS row_count,
        bit_or(CASE WHEN f.word = $word_index THEN f.bits ELSE 0 END) AS key__word
    FROM codes AS c
    LEFT JOIN key_fields AS f ON c.value_id = f.value_id
    GROUP BY c.row_id, c.class_id
)

SELECT min(row_id) AS row_id, class_id, cast(sum(row_count) AS BIGINT) AS row_count
FROM keyed
GROUP BY class_id, key__word
