-- How many holdout rows are also training rows, and the fraction of training rows that have a duplicate. That fraction
-- estimates how often a new row would match a training row by chance.
-- One row per holdout.
-- Reads: holdout_digests, training_digests.
WITH digest_counts AS (
    SELECT digest, count(*) AS n FROM training_digests
    GROUP BY digest
),

duplicates AS (
    SELECT cast(sum(CASE WHEN n > 1 THEN n ELSE 0 END) AS DOUBLE) / sum(n) AS duplicate_fraction FROM digest_counts
),

overlap AS (
    SELECT count(*) AS row_count, count(c.digest) AS overlapping_rows
    FROM holdout_digests AS h
    LEFT JOIN digest_counts AS c ON h.digest = c.digest
)

SELECT s.row_count, s.overlapping_rows, t.duplicate_fraction
FROM overlap AS s
CROSS JOIN duplicates AS t
