-- A round's trees before their first split.
-- One row per tree.
-- Reads: progress, series. Parameters: seed, trees_per_round.
SELECT s.n AS tree_id, p.round_count, hash_seeded($seed, $SERIES_LENGTH * p.round_count + s.n) AS tree_seed
FROM series AS s
CROSS JOIN progress AS p
WHERE s.n < $trees_per_round
