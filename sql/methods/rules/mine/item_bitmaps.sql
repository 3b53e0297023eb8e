-- The bitmap of each frequent condition, in chunks of `word_count` words. Itemset 0 has no condition, and so has every
-- row. A chunk's id is the index of its first word, followed by the bits of its row group.
-- One row per itemset and chunk.
-- Reads: codes, frequent, row_bits. Parameters: word_count.
WITH words AS (
    SELECT f.itemset_id, b.row_group, b.word, bit_or(b.mask) AS bits
    FROM codes AS c
    INNER JOIN row_bits AS b ON c.row_id = b.row_id
    INNER JOIN frequent AS f ON c.value_id = f.last_value
    GROUP BY f.itemset_id, b.row_group, b.word
    UNION ALL
    SELECT 0 AS itemset_id, row_group, word, bit_or(mask) AS bits
    FROM row_bits
    GROUP BY row_group, word
),

chunked AS (
    SELECT itemset_id, shift_left(word - word % $word_count, $ROW_GROUP_BITS) + row_group AS chunk, word, bits
    FROM words
)

SELECT itemset_id, chunk, bit_or(CASE WHEN word % $word_count = $word_index THEN bits ELSE 0 END) AS bits__word
FROM chunked
GROUP BY itemset_id, chunk
