-- Folds of whole groups, assigned round-robin in their seeded order and stratified by each group's rarest class.
-- One row per labelled row.
-- Distributed windows: assigned.
-- Reads: row_groups, shuffle. Parameters: fold_count.
WITH assigned AS (
    SELECT
        g.group_id,
        (row_number() OVER (ORDER BY max(s.class_id), min(g.holdout_order), g.group_id) - 1) % $fold_count + 1
            AS fold
    FROM row_groups AS g
    INNER JOIN shuffle AS s ON g.row_id = s.row_id
    GROUP BY g.group_id
)

SELECT g.row_id, a.fold
FROM row_groups AS g
INNER JOIN assigned AS a ON g.group_id = a.group_id
