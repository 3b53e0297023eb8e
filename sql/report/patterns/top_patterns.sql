-- The best pairs as text, each with the best third condition that adds 6 nats and a tenth to its log-likelihood ratio.
-- Of the patterns with the same class and attributes only the best is listed, and the classes take turns.
-- One row per listed pattern.
-- Reads: best_pairs, conditions, labels, ranked_attributes, triples. Parameters: max_patterns.
WITH candidates AS (
    SELECT first_id, second_id, third_id, class_id, support, rate, prior, log_ratio FROM best_pairs
    UNION ALL
    SELECT t.first_id, t.second_id, t.third_id, t.class_id, t.support, t.rate, t.prior, t.log_ratio
    FROM triples AS t
    INNER JOIN best_pairs AS p ON t.first_id = p.first_id AND t.second_id = p.second_id AND t.class_id = p.class_id
    WHERE t.log_ratio >= greatest(p.log_ratio + 6, 1.1 * p.log_ratio)
),

extended AS (
    SELECT
        *, row_number() OVER (PARTITION BY class_id, first_id, second_id ORDER BY log_ratio DESC, third_id ASC) AS rank
    FROM candidates
),

described AS (
    SELECT
        e.first_id, e.second_id, e.class_id, e.support, e.rate, e.prior, e.log_ratio,
        string_agg(c.description, ' and ' ORDER BY a.rank) AS conditions,
        sum(shift_left(1, a.rank)) AS attributes
    FROM extended AS e
    INNER JOIN conditions AS c ON c.condition_id IN (e.first_id, e.second_id, e.third_id)
    INNER JOIN ranked_attributes AS a ON c.attribute_id = a.attribute_id
    WHERE e.rank = 1
    GROUP BY e.first_id, e.second_id, e.class_id, e.support, e.rate, e.prior, e.log_ratio
),

deduplicated AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY class_id, attributes ORDER BY log_ratio DESC, first_id ASC, second_id ASC
        ) AS rank
    FROM described
),

ranked AS (
    SELECT *, row_number() OVER (PARTITION BY class_id ORDER BY log_ratio DESC, attributes ASC) AS rank_in_class
    FROM deduplicated
    WHERE rank = 1
)

SELECT p.conditions, p.class_id, l.raw_value AS class, p.support, p.rate, p.prior
FROM ranked AS p
INNER JOIN labels AS l ON p.class_id = l.class_id
ORDER BY p.rank_in_class ASC, p.log_ratio DESC, p.class_id ASC
LIMIT $max_patterns
