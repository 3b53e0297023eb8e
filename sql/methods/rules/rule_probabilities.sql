-- The class distribution of the training rows that each kept rule matches, or for the default that no rule matches,
-- smoothed with 2 effective rows of the class priors. Integer millionths sum exactly.
-- One row per kept rule, or the default, and class.
-- Reads: class_counts, kept_rules, labels, support_counts, unmatched. Parameters: count_scale, default_class_id,
-- default_rank, word_count.
WITH observed AS (
    SELECT itemset_id AS rank, class_id, support_count FROM support_counts
    UNION ALL
    SELECT $default_rank AS rank, class_id, sum(rows_per_bit * sum_over(popcount(bits__word))) AS support_count
    FROM unmatched
    GROUP BY class_id
),

totals AS (
    SELECT rank, coalesce(sum(support_count), 0) AS antecedent_count FROM observed
    GROUP BY rank
)

SELECT
    t.rank,
    l.class_id,
    indicator(l.class_id = coalesce(r.class_id, $default_class_id)) AS vote,
    cast(
        greatest(
            floor(
                1e6 * ($count_scale * coalesce(o.support_count, 0) + 2 * coalesce(k.share, 0))
                / ($count_scale * t.antecedent_count + 2) + 0.5
            ), 1
        ) AS BIGINT
    ) AS millionths
FROM totals AS t
CROSS JOIN labels AS l
LEFT JOIN class_counts AS k ON l.class_id = k.class_id
LEFT JOIN observed AS o ON t.rank = o.rank AND l.class_id = o.class_id
LEFT JOIN kept_rules AS r ON t.rank = r.rank
