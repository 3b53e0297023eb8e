-- The chunks to store, for itemsets that will be the heads or tails of larger ones.
-- One row per itemset and chunk that is not empty.
-- Reads: bitmaps. Parameters: word_count.
SELECT itemset_id, chunk, bits__word
FROM bitmaps
WHERE any_over(coalesce(bits__word, 0) <> 0)
