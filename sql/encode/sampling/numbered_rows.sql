-- The training rows in shuffle order, numbered without the gaps that validation rows leave.
-- One row per training row.
-- Distributed windows: result.
-- Reads: shuffle.
SELECT row_id, class_id, row_number() OVER (ORDER BY shuffle_rank) AS number FROM shuffle
