-- The best itemsets for the next rule. An itemset predicts the majority class of its uncovered rows. Its
-- `ranking_score` is an m-estimate of its precision, where m grows with its conditions and with the training rows per
-- rule. `count_scale` converts a count to effective rows.
-- One row per such itemset.
-- Reads: pool, support_counts. Parameters: class_count, count_scale, max_itemsets, max_rules, min_confidence,
-- min_score, training_rows.
WITH sizes AS (
    SELECT itemset_id, sum(support_count) AS antecedent_count, max(support_count) AS support_count
    FROM support_counts
    GROUP BY itemset_id
),

smoothed AS (
    SELECT
        p.*, s.support_count, s.antecedent_count,
        2 * p.size / $count_scale * greatest(
            1, sqrt($count_scale * $training_rows / 500), $count_scale * $training_rows / $max_rules / 40
        ) AS smoothing
    FROM sizes AS s
    INNER JOIN pool AS p ON s.itemset_id = p.itemset_id
    WHERE $count_scale * s.support_count >= 2 AND s.support_count / s.antecedent_count >= $min_confidence
),

scored AS (
    SELECT
        *,
        round_to_scale((support_count + smoothing / $class_count) / (antecedent_count + smoothing), 1e12)
            AS ranking_score
    FROM smoothed
)

SELECT itemset_id, head_id, tail_id, size, ranking_score
FROM scored
WHERE ranking_score >= $min_score
ORDER BY ranking_score DESC, size ASC, itemset_id ASC
LIMIT $max_itemsets
