-- The linear model's margins, from which boosting and the text regression start. A row's id is its shuffle rank.
-- One row per row of `fit_rows` and class that has a logit.
-- Reads: fit_rows, logit_sums. Parameters: class_count, first_class_id, group_size, unpivot_logits.
WITH unpivoted AS (
    SELECT
        s.row_id, r.class_id AS true_class_id, r.is_validation, r.weight,
        $first_class_id + s.class_group * $group_size AS group_start, $unpivot_logits
    FROM logit_sums AS s
    INNER JOIN fit_rows AS r ON s.row_id = r.shuffle_rank
)

SELECT
    row_id, cast(group_start + column_index AS INTEGER) AS class_id, is_validation,
    indicator(group_start + column_index = true_class_id) AS target, weight, margin
FROM unpivoted
WHERE group_start + column_index <= $class_count
