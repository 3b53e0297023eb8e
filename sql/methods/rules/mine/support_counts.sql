-- The number of rows of each class in each itemset.
-- One row per itemset and class.
-- Reads: bitmaps. Parameters: word_count.
SELECT itemset_id, class_id, sum(rows_per_bit * sum_over(popcount(bits__word))) AS support_count
FROM bitmaps
GROUP BY itemset_id, class_id
