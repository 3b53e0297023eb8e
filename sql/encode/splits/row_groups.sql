-- The groups that are held out whole, numbered in the order of their names. A row with no name is its own group.
-- `holdout_order` is seeded.
-- One row per labelled row.
-- Distributed windows: numbered.
-- Reads: named_rows, shuffle. Parameters: seed.
WITH names AS (
    SELECT DISTINCT row_group FROM named_rows
    WHERE row_group IS NOT NULL
),

numbered AS (
    SELECT row_group, row_number() OVER (ORDER BY in_byte_order(row_group)) AS group_id FROM names
)

SELECT
    s.row_id,
    coalesce(n.group_id, -s.shuffle_rank) AS group_id,
    hash_seeded($seed, coalesce(2 * n.group_id, 2 * s.shuffle_rank + 1)) AS holdout_order
FROM shuffle AS s
INNER JOIN named_rows AS r ON s.row_id = r.row_id
LEFT JOIN numbered AS n ON r.row_group = n.row_group
