-- Each row gets the scores of its query. It is an outlier if it matches nothing, or scores below the threshold.
-- One row per input row and class among its best matches.
-- Reads: packed_rows, queries, query_scores. Parameters: outlier_threshold, word_count.
SELECT
    r.row_id,
    s.class_id,
    s.probability,
    s.ranking_score,
    s.match_count,
    s.pattern_score,
    r.is_all_missing OR s.match_count = 0 OR round_to_scale(s.pattern_score, 1e12) < $outlier_threshold AS is_outlier
FROM packed_rows AS r
INNER JOIN queries AS q ON all_over(r.codes__word = q.codes__word)
INNER JOIN query_scores AS s ON q.query_id = s.query_id
