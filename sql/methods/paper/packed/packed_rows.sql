-- The codes of each row's selected attributes, packed into words.
-- One row per encoded row.
-- Reads: codes, value_bits. Parameters: word_count.
SELECT
    c.row_id,
    bit_or(CASE WHEN b.word = $word_index THEN b.bits ELSE 0 END) AS codes__word,
    bool_and(c.value_id = 0 OR c.is_missing) AS is_all_missing
FROM codes AS c
LEFT JOIN value_bits AS b ON c.value_id = b.value_id
GROUP BY c.row_id
