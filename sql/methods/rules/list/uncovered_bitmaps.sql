-- The rows of each itemset that no earlier rule matches.
-- One row per itemset and chunk.
-- Reads: bitmaps, uncovered. Parameters: word_count.
SELECT b.itemset_id, u.class_id, u.chunk, u.rows_per_bit, (b.bits__word & u.bits__word) AS bits__word
FROM bitmaps AS b
INNER JOIN uncovered AS u ON b.chunk = u.chunk
