-- The trees' roots. They are numbered from a power of two, so that no two trees share a node.
-- One row per tree.
-- Reads: series. Parameters: first_root, tree_count.
SELECT cast($first_root + $SERIES_LENGTH * high.n + low.n AS BIGINT) AS node
FROM series AS high
CROSS JOIN series AS low
WHERE $SERIES_LENGTH * high.n + low.n < $tree_count
