-- The bitmap of each itemset: the AND of its head's and its tail's, or NULL in a chunk that either lacks. With these
-- joins no planner pairs every head with every tail, or hashes the large side.
-- One row per itemset and chunk.
-- Reads: all_rows, heads, itemsets, tails. Parameters: word_count.
SELECT s.itemset_id, c.class_id, c.chunk, c.rows_per_bit, (h.bits__word & t.bits__word) AS bits__word
FROM itemsets AS s
CROSS JOIN all_rows AS c
LEFT JOIN heads AS h ON s.head_id = h.itemset_id AND c.chunk = h.chunk
LEFT JOIN tails AS t ON s.tail_id = t.itemset_id AND c.chunk = t.chunk
