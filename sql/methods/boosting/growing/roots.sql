-- The trees in the shape of best_splits.sql, before their first split.
-- One row per tree.
-- Reads: candidates.
SELECT
    tree_id, -1 AS depth, cast(NULL AS INTEGER) AS bit_offset, cast(0 AS BIGINT) AS gain,
    cast(0 AS BIGINT) AS chosen_mask, cast(sum(indicator(is_forced)) AS INTEGER) AS forced_depth
FROM candidates
GROUP BY tree_id
