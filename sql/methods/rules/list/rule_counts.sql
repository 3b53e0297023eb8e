-- The number of rows of each class that each rule of the list is the first to match.
-- One row per rule and class.
-- Reads: rule_bitmaps. Parameters: word_count.
SELECT
    rank,
    itemset_id,
    class_id,
    cast(coalesce(sum(rows_per_bit * sum_over(popcount(bits__word))), 0) AS BIGINT) AS support_count
FROM rule_bitmaps
GROUP BY rank, itemset_id, class_id
