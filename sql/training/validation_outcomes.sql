-- The actual and the predicted class. Errors are correlated within a cluster: a group, or an eighth of the validation
-- period.
-- One row per validation row.
-- Reads: predicted_classes, split_groups, validation_rows. Parameters: is_by_time.
SELECT
    0 AS segment_id,
    v.row_id,
    v.class_id AS actual_id,
    p.class_id AS predicted_id,
    v.weight,
    CASE WHEN $is_by_time THEN ntile(8) OVER (ORDER BY g.holdout_order, v.shuffle_rank) ELSE g.group_id END
        AS cluster_id
FROM validation_rows AS v
INNER JOIN predicted_classes AS p ON v.row_id = p.row_id
INNER JOIN split_groups AS g ON v.row_id = g.row_id
