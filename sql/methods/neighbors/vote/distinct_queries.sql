-- Rows with equal signatures get equal votes, so only the first of them is searched for.
-- One row per partition and distinct signature.
-- Reads: query_rows. Parameters: word_count.
SELECT min(row_id) AS row_id, node, signature__word FROM query_rows
GROUP BY node, signature__word
