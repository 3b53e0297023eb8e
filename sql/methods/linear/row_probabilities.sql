-- The softmax of each row's margins. Of two classes, the first has no column, and a margin of 0.
-- One row per row and class group.
-- Reads: margins. Parameters: is_binary, output_count.
WITH exponentials AS (
    SELECT *, exp_logit(margin__output) AS exp_margin__output FROM margins
),

totals AS (
    SELECT row_id, sum(sum_over(exp_margin__output)) + indicator($is_binary) AS total FROM exponentials
    GROUP BY row_id
)

SELECT
    e.row_id, e.class_group, e.weight, e.target_index, e.margin__output,
    e.exp_margin__output / t.total AS probability__output
FROM exponentials AS e
INNER JOIN totals AS t ON e.row_id = t.row_id
