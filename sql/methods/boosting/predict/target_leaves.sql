-- Each row's leaves, with the output class of its target. Of two classes, each takes half of the one logit, which is
-- their difference.
-- One row per row of `targets` and tree.
-- Reads: row_leaves, targets. Parameters: first_class_id.
SELECT
    r.*,
    t.class_id AS target_id,
    greatest(t.class_id, $first_class_id) AS class_id,
    CASE WHEN $first_class_id = 2 THEN t.class_id - 1.5 ELSE 1.0 END AS factor
FROM row_leaves AS r
INNER JOIN targets AS t ON r.row_id = t.row_id
