-- The `uncovered` rows, minus the `covered` ones.
-- One row per chunk.
-- Reads: covered, uncovered. Parameters: word_count.
WITH merged AS (
    SELECT chunk, bit_or(bits__word) AS bits__word FROM covered
    GROUP BY chunk
)

SELECT u.class_id, u.chunk, u.rows_per_bit, (u.bits__word & (~coalesce(m.bits__word, 0))) AS bits__word
FROM uncovered AS u
LEFT JOIN merged AS m ON u.chunk = m.chunk
