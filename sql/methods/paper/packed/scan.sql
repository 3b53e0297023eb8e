-- The best matches of the queries that no hash join matched. Unless `keeps_pattern_ids`, patterns that differ in the
-- same attributes are merged as they stream, so memory does not grow with the number of pairs. A training row that is
-- scored for the outlier threshold does not match itself.
-- One row per query, class and set of differing attributes, or per query and pattern.
-- Reads: bounds, patterns. Parameters: field_mask, guard_mask, keeps_pattern_ids, word_count.
WITH pairs AS (
    SELECT
        q.query_id,
        CASE WHEN $keeps_pattern_ids THEN p.pattern_id ELSE 0 END AS pattern_id,
        p.class_id,
        p.row_count - q.own_frequency * indicator(p.pattern_id = q.own_pattern_id) AS row_count,
        differing_fields(q.codes__word, p.codes__word, $field_mask__word, $guard_mask__word) AS differs__word
    FROM patterns AS p
    INNER JOIN bounds AS q
        ON
            sum_over(popcount(differing_fields(q.codes__word, p.codes__word, $field_mask__word, $guard_mask__word)))
            <= cast(q.bound AS SMALLINT)
),

merged AS (
    SELECT query_id, pattern_id, class_id, cast(sum(row_count) AS DOUBLE) AS row_count, differs__word
    FROM pairs
    GROUP BY query_id, pattern_id, class_id, differs__word
),

ranked AS (
    SELECT *, rank() OVER (PARTITION BY query_id ORDER BY sum_over(popcount(differs__word))) AS rank
    FROM merged
    WHERE row_count > 0
)

SELECT query_id, pattern_id, class_id, row_count, differs__word
FROM ranked
WHERE rank = 1
