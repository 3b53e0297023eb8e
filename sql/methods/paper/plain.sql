-- AWPS in one query: each row's match count, each class's average pattern score, and the class that wins. With
-- `by_count` it is PMC: the most rows win.
-- One row per input row and class among its best matches.
-- Reads: attributes, classes, new_values, training_patterns. Parameters: by_count.
WITH best_matches AS (
    SELECT
        n.row_id,
        p.class,
        p.row_count,
        count(*) FILTER (WHERE n.value = p.value) AS match_count,
        coalesce(sum(a.weight) FILTER (WHERE n.value = p.value), 0) AS pattern_score
    FROM new_values AS n
    INNER JOIN training_patterns AS p ON n.attribute = p.attribute
    INNER JOIN attributes AS a ON n.attribute = a.attribute
    GROUP BY n.row_id, p.pattern_id, p.class, p.row_count
    QUALIFY match_count = max(match_count) OVER (PARTITION BY n.row_id)
),

class_scores AS (
    SELECT
        row_id,
        class,
        match_count,
        sum(row_count) AS total_weight,
        round_to_scale(max(pattern_score), 1e12) AS best_pattern_score,
        round_to_scale(sum(pattern_score * row_count) / sum(row_count), 1e12) AS average_pattern_score
    FROM best_matches
    GROUP BY row_id, class, match_count
)

SELECT
    s.row_id,
    s.class,
    s.match_count,
    round_count(s.total_weight) AS row_count,
    s.best_pattern_score,
    s.average_pattern_score,
    row_number() OVER (
        PARTITION BY s.row_id
        ORDER BY
            CASE WHEN NOT $by_count THEN s.average_pattern_score END DESC,
            CASE WHEN NOT $by_count THEN s.best_pattern_score END DESC,
            s.total_weight DESC, c.share DESC, s.class ASC
    ) = 1 AS wins
FROM class_scores AS s
INNER JOIN classes AS c ON s.class = c.class
ORDER BY s.row_id ASC, wins DESC, s.class ASC
