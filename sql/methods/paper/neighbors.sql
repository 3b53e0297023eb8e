-- The patterns that decided each row (AWPS Tables 7 and 8).
-- One row per input row and best-matching pattern.
-- Reads: best_matches, packed_rows, queries. Parameters: total_points, word_count.
SELECT r.row_id, m.pattern_id, m.class_id, m.row_count, m.match_count, m.points / $total_points AS pattern_score
FROM packed_rows AS r
INNER JOIN queries AS q ON all_over(r.codes__word = q.codes__word)
INNER JOIN best_matches AS m ON q.query_id = m.query_id
