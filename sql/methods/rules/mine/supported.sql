-- The itemsets and classes that reach the minimum support. `antecedent_count` counts an itemset's rows of any class.
-- One row per itemset and class.
-- Reads: support_counts. Parameters: min_support_count.
WITH totals AS (
    SELECT itemset_id, class_id, support_count, sum(support_count) OVER (PARTITION BY itemset_id) AS antecedent_count
    FROM support_counts
)

SELECT
    itemset_id,
    class_id,
    cast(support_count AS BIGINT) AS support_count,
    cast(antecedent_count AS BIGINT) AS antecedent_count
FROM totals
WHERE support_count >= $min_support_count
