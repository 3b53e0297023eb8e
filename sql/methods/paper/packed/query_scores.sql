-- Each class's average pattern score. `paper` prefers the highest average, then the highest single score, then more
-- rows. `pmc` prefers more rows. A query with no match gets the class priors.
-- One row per query and class.
-- Reads: best_matches, class_counts, queries. Parameters: by_count, total_points.
WITH averaged AS (
    SELECT
        query_id,
        class_id,
        max(match_count) AS match_count,
        cast(sum(row_count) AS DOUBLE) AS row_count,
        max(points) AS best_points,
        -- One division of exact sums: equal averages are equal doubles.
        cast(sum(points * row_count) AS DOUBLE) / cast(sum(row_count) AS DOUBLE) AS average_points
    FROM best_matches
    GROUP BY query_id, class_id
),

scored AS (
    SELECT *, CASE WHEN $by_count THEN row_count ELSE average_points END AS score
    FROM averaged
)

SELECT
    query_id,
    class_id,
    score / sum(score) OVER (PARTITION BY query_id) AS probability,
    -rank() OVER (
        PARTITION BY query_id ORDER BY score DESC, best_points * indicator(NOT $by_count) DESC, row_count DESC
    ) + $CLASS_SPAN AS ranking_score,
    match_count,
    average_points / $total_points AS pattern_score
FROM scored
UNION ALL
SELECT
    q.query_id, c.class_id, c.share AS probability, round_count(1e12 * c.share) AS ranking_score,
    0 AS match_count, 0.0 AS pattern_score
FROM queries AS q
CROSS JOIN class_counts AS c
WHERE NOT EXISTS (
    SELECT 1 FROM scored AS s
    WHERE s.query_id = q.query_id
)
