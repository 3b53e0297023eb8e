-- The rules of one size that reach `min_confidence`.
-- One row per rule.
-- Reads: candidates, supported. Parameters: condition_count, min_confidence, size.
SELECT
    s.class_id, s.support_count, s.antecedent_count, $size AS size,
    c.head_id, c.tail_id, c.attribute__condition, c.value__condition
FROM supported AS s
INNER JOIN candidates AS c ON s.itemset_id = c.itemset_id
WHERE cast(s.support_count AS DOUBLE) / s.antecedent_count >= $min_confidence
