-- The rows that a batch's rules classify correctly, and that no earlier batch covered. Only the chunks of a rule's own
-- class are read. The outer joins fix the join order.
-- One row per chunk and distinct set of its rows.
-- Reads: batch, itemset_bitmaps, uncovered. Parameters: word_count.
WITH intersections AS (
    SELECT r.rank, u.chunk, u.rows_per_bit, (u.bits__word & h.bits__word & t.bits__word) AS bits__word
    FROM batch AS r
    INNER JOIN uncovered AS u ON r.class_id = u.class_id
    LEFT JOIN itemset_bitmaps AS h ON r.head_id = h.itemset_id AND u.chunk = h.chunk
    LEFT JOIN itemset_bitmaps AS t ON r.tail_id = t.itemset_id AND u.chunk = t.chunk
)

-- Of the rules that cover the same rows of a chunk, only the first can gain any.
SELECT min(rank) AS rank, chunk, rows_per_bit, bits__word
FROM intersections
WHERE any_over(coalesce(bits__word, 0) <> 0)
GROUP BY chunk, rows_per_bit, bits__word
