-- The itemsets that a list is built from: those of the rules with the highest confidence, and of the rules that exceed
-- their class's prior by the most rows. An itemset's id is the rank of its best rule.
-- One row per itemset.
-- Reads: class_counts, mined_rules. Parameters: condition_count, max_itemsets.
WITH ranked AS (
    SELECT
        m.*,
        row_number() OVER (
            ORDER BY quantize(m.support_count * (m.support_count / m.antecedent_count - k.share)) DESC, m.rank ASC
        ) AS excess_rank
    FROM mined_rules AS m
    INNER JOIN class_counts AS k ON m.class_id = k.class_id
)

SELECT min(rank) AS itemset_id, head_id, tail_id, size, value__condition
FROM ranked
WHERE 2 * least(rank, excess_rank) <= $max_itemsets
GROUP BY head_id, tail_id, size, value__condition
