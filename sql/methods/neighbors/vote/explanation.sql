-- The vote's lines of `explain`. `pattern` is a near pattern's part of its class's correction, and `other votes` the
-- rest. `match` lines have no class: they compare the row with a pattern, and sum to its pattern score.
-- One row per input row and line.
-- Reads: attribute_masks, class_counts, corrections, nearest, neighbors, pattern_keys, pattern_values. Parameters:
-- distance_decay, signature_bits, word_count.
WITH pattern_weights AS (
    SELECT pattern_id, max(row_count) AS weight FROM class_counts
    GROUP BY pattern_id
),

pattern_lines AS (
    SELECT
        n.*,
        c.observed_logit * w.weight * vote_weight(sum_over(popcount(n.xor__word)), $distance_decay)
        / t.weight / greatest(c.observed, 1e-300) AS contribution
    FROM neighbors AS n
    INNER JOIN corrections AS c ON n.row_id = c.row_id AND n.class_id = c.class_id
    INNER JOIN pattern_weights AS w ON n.pattern_id = w.pattern_id
    INNER JOIN nearest AS t ON n.row_id = t.row_id
),

listed AS (
    SELECT row_id, class_id, sum(contribution) AS contribution FROM pattern_lines
    GROUP BY row_id, class_id
),

lines AS (
    SELECT
        row_id, 2 * rank AS rank, 'pattern' AS part, class_id, 0 AS attribute_id, pattern_id,
        cast(NULL AS BOOLEAN) AS agrees, contribution
    FROM pattern_lines
    UNION ALL
    SELECT
        n.row_id, 2 * n.rank + 1 AS rank, 'match' AS part, 0 AS class_id, m.attribute_id, n.pattern_id,
        all_over((n.xor__word & m.mask__word) = 0) AS agrees,
        (m.bit_count - sum_over(popcount(n.xor__word & m.mask__word))) / $signature_bits AS contribution
    FROM neighbors AS n
    CROSS JOIN attribute_masks AS m
    UNION ALL
    SELECT
        c.row_id, 1000 AS rank, 'other votes' AS part, c.class_id, 0 AS attribute_id, 0 AS pattern_id,
        cast(NULL AS BOOLEAN) AS agrees, c.correction - coalesce(l.contribution, 0) AS contribution
    FROM corrections AS c
    LEFT JOIN listed AS l ON c.row_id = l.row_id AND c.class_id = l.class_id
    WHERE c.correction <> 0 OR l.contribution IS NOT NULL
)

SELECT
    e.row_id, e.rank, e.part, e.class_id, e.attribute_id, e.contribution,
    n.pattern_id, v.value AS pattern_value, e.agrees, n.row_count, n.pattern_score, k.training_keys
FROM lines AS e
LEFT JOIN neighbors AS n ON e.row_id = n.row_id AND e.pattern_id = n.pattern_id
LEFT JOIN pattern_values AS v ON e.pattern_id = v.pattern_id AND e.attribute_id = v.attribute_id
LEFT JOIN pattern_keys AS k ON e.pattern_id = k.pattern_id
