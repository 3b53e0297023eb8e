-- The best-matching training patterns of each row, with their attribute names and values. With no readable patterns, it
-- fails rather than return no rows.
-- One row per input row and pattern.
-- Reads: kinds, labels, neighbors, pattern_keys, pattern_values, patterns, weights.
WITH described AS (
    SELECT
        v.pattern_id,
        string_agg(format_condition(k.attribute, v.value, v.is_range), '; ' ORDER BY w.rank) AS pattern
    FROM pattern_values AS v
    INNER JOIN kinds AS k ON v.attribute_id = k.attribute_id
    INNER JOIN weights AS w ON v.attribute_id = w.attribute_id
    GROUP BY v.pattern_id
),

checked AS (
    SELECT row_id, pattern_id, class_id, row_count, match_count, pattern_score FROM neighbors
    UNION ALL
    SELECT
        raise_input_error(
            'matches needs the training rows, which this model lacks or hides from your role: export or copy it with'
            || ' --with-training-rows, or use the role that owns it'
        ) AS row_id,
        0 AS pattern_id, 0 AS class_id, 0 AS row_count, 0 AS match_count, 0.0 AS pattern_score
    FROM (SELECT count(*) AS pattern_count FROM patterns) AS p
    WHERE p.pattern_count = 0
)

SELECT
    n.row_id,
    n.pattern_id,
    d.pattern,
    l.class,
    round_count(n.row_count) AS row_count,
    n.match_count,
    n.pattern_score,
    sum(n.pattern_score * n.row_count) OVER (PARTITION BY n.row_id, n.class_id)
    / sum(n.row_count) OVER (PARTITION BY n.row_id, n.class_id) AS average_pattern_score,
    t.training_keys
FROM checked AS n
LEFT JOIN described AS d ON n.pattern_id = d.pattern_id
LEFT JOIN labels AS l ON n.class_id = l.class_id
LEFT JOIN pattern_keys AS t ON n.pattern_id = t.pattern_id
ORDER BY n.row_id ASC, n.pattern_score DESC, n.pattern_id ASC
