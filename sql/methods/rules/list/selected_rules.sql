-- The rules of the list. A rule's counts include only the rows that no earlier rule matches.
-- One row per selected rule.
-- Reads: pool, rule_counts. Parameters: condition_count, rule_count, training_rows.
WITH ranked AS (
    SELECT
        rank, itemset_id, class_id, support_count,
        cast(sum(support_count) OVER (PARTITION BY rank) AS BIGINT) AS antecedent_count,
        row_number() OVER (PARTITION BY rank ORDER BY support_count DESC, class_id ASC) AS class_rank
    FROM rule_counts
    WHERE rank <= $rule_count
)

SELECT
    r.rank, r.class_id, r.support_count, r.antecedent_count, p.size, p.value__condition, r.support_count AS gain,
    cast(sum(r.support_count) OVER (ORDER BY r.rank) AS DOUBLE) / $training_rows AS coverage
FROM ranked AS r
INNER JOIN pool AS p ON r.itemset_id = p.itemset_id
WHERE r.class_rank = 1
