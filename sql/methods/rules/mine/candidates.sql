-- Apriori's join step: two frequent itemsets that differ only in their last condition give one that is a size larger.
-- From size 3 on, the tail is the last two conditions and the head is the rest. So the bitmaps of the two largest
-- sizes, which have nearly all the itemsets, are never stored.
-- One row per candidate itemset.
-- Reads: frequent, pairs. Parameters: condition_count, size.
SELECT
    cast(row_number() OVER (ORDER BY a.itemset_id, b.itemset_id) AS BIGINT) * $SIZE_SPAN + $size AS itemset_id,
    a.itemset_id AS parent_id,
    CASE WHEN $size = 2 THEN a.itemset_id ELSE a.parent_id END AS head_id,
    CASE WHEN $size = 2 THEN b.itemset_id ELSE p.itemset_id END AS tail_id,
    b.last_attribute,
    b.last_value,
    CASE WHEN $condition_index = $size - 1 THEN b.last_attribute ELSE a.attribute__condition END
        AS attribute__condition,
    CASE WHEN $condition_index = $size - 1 THEN b.last_value ELSE a.value__condition END AS value__condition
FROM frequent AS a
INNER JOIN frequent AS b ON a.parent_id = b.parent_id AND a.last_attribute < b.last_attribute
LEFT JOIN pairs AS p ON a.last_value = p.value_0 AND b.last_value = p.last_value
WHERE $size = 2 OR p.itemset_id IS NOT NULL
