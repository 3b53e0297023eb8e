-- The same rows, distributed among threads. DuckDB uses a thread per 122,880 stored rows, but distributes a buffered
-- CTE in small chunks. Counting the rows first forces the buffering.
-- One row per input row.
-- Parameters: rows.
WITH awps_buffered AS MATERIALIZED (SELECT * FROM $rows)

SELECT * FROM awps_buffered
WHERE (SELECT count(*) FROM awps_buffered) > 0
