-- The list's length by minimum description length: the nats that encode its rules, and the labels given the rules. As
-- in RIPPER, a condition is charged half of its encoding cost. `count_scale` converts a count to effective rows.
-- One row per fit.
-- Reads: class_counts, domain, pool, rule_counts. Parameters: count_scale.
WITH by_class AS (
    SELECT
        s.rank, s.itemset_id, $count_scale * s.support_count AS support_count,
        $count_scale * (k.row_count - sum(s.support_count) OVER (PARTITION BY s.class_id ORDER BY s.rank)) AS remaining
    FROM rule_counts AS s
    INNER JOIN class_counts AS k ON s.class_id = k.class_id
),

by_rule AS (
    SELECT
        c.rank,
        quantize(n_ln_n(sum(c.support_count)) + min(p.size) * ln(1.0 + (SELECT count(*) FROM domain)) / 2)
        - sum(quantize(n_ln_n(c.support_count))) AS rule_nats,
        quantize(n_ln_n(sum(c.remaining))) - sum(quantize(n_ln_n(c.remaining))) AS default_nats
    FROM by_class AS c
    INNER JOIN pool AS p ON c.itemset_id = p.itemset_id
    GROUP BY c.rank
    UNION ALL
    SELECT
        0 AS rank,
        0.0 AS rule_nats,
        quantize(n_ln_n($count_scale * sum(row_count)))
        - sum(quantize(n_ln_n($count_scale * row_count))) AS default_nats
    FROM class_counts
),

totals AS (
    SELECT rank, sum(rule_nats) OVER (ORDER BY rank) + default_nats AS nats FROM by_rule
)

SELECT rank AS rule_count FROM totals
ORDER BY nats, rank
LIMIT 1
