-- The distinct rows to search for: rows with equal packed codes are one query.
-- One row per distinct packed row.
-- Reads: packed_rows. Parameters: word_count.
SELECT min(row_id) AS query_id, 0 AS own_pattern_id, 0 AS own_frequency, codes__word
FROM packed_rows
GROUP BY codes__word
