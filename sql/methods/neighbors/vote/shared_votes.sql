-- Each row takes the votes of the first row with its signature.
-- One row per query row and class.
-- Reads: distinct_queries, query_rows, votes. Parameters: word_count.
SELECT q.row_id, v.class_id, v.nearest_key, v.total_weight, v.observed, v.expected
FROM query_rows AS q
INNER JOIN distinct_queries AS d ON q.node = d.node AND all_over(q.signature__word = d.signature__word)
INNER JOIN votes AS v ON d.row_id = v.row_id
