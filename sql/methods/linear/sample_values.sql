-- The values of some rows, which are identified by their shuffle rank. Every row also has value 0, for the intercept.
-- One row per row and value.
-- Reads: row_codes, sample.
SELECT cast(s.shuffle_rank AS INTEGER) AS row_id, c.value_id, s.weight
FROM row_codes AS c
INNER JOIN sample AS s ON c.row_id = s.row_id
UNION ALL
SELECT cast(shuffle_rank AS INTEGER) AS row_id, 0 AS value_id, weight FROM sample
