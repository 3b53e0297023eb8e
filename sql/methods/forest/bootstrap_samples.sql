-- Each tree samples `sample_size` rows with replacement. `n` is the number of times that it drew a row.
-- One row per tree and sampled row.
-- Reads: numbered_rows, roots. Parameters: first_root, sample_size, seed, training_rows.
WITH salted AS (
    SELECT node, hash_seeded($seed, -node + 2 * $first_root) AS salt FROM roots
),

draws AS (
    SELECT r.node, hash_seeded(r.salt, s.number) % $training_rows + 1 AS number
    FROM numbered_rows AS s
    CROSS JOIN salted AS r
    WHERE s.number <= $sample_size
)

SELECT node, number, count(*) AS n FROM draws
GROUP BY node, number
