-- The probabilities before any term counts: from the intercepts, plus `offset_weight` times the `offsets`.
-- `target_index` is the column of the row's class, and is out of range in the other class groups.
-- One row per sampled row and class group.
-- Reads: intercepts, offsets, sample. Parameters: first_class_id, offset_weight, output_count.
WITH group_intercepts AS (
    -- A column past the last class gets an intercept that rules it out.
    SELECT
        (class_id - $first_class_id) // $output_count AS class_group,
        coalesce(max(CASE WHEN (class_id - $first_class_id) % $output_count = $output_index THEN intercept END), -60)
            AS intercept__output
    FROM intercepts
    WHERE class_id >= $first_class_id
    GROUP BY 1
),

group_offsets AS (
    SELECT
        m.row_id,
        (m.class_id - $first_class_id) // $output_count AS class_group,
        sum(indicator((m.class_id - $first_class_id) % $output_count = $output_index) * m.margin_offset)
            AS offset__output
    FROM offsets AS m
    GROUP BY 1, 2
),

unnormalized AS (
    SELECT
        s.row_id, g.class_group, s.is_validation, s.weight,
        s.class_id - $first_class_id - g.class_group * $output_count AS target_index,
        exp_logit(g.intercept__output + $offset_weight * o.offset__output) AS exp_logit__output
    FROM sample AS s
    CROSS JOIN group_intercepts AS g
    INNER JOIN group_offsets AS o ON s.row_id = o.row_id AND g.class_group = o.class_group
),

totals AS (
    SELECT row_id, sum(sum_over(exp_logit__output)) + $first_class_id - 1 AS total FROM unnormalized
    GROUP BY row_id
)

SELECT
    u.row_id, u.class_group, u.is_validation, u.weight, u.target_index,
    u.exp_logit__output / t.total AS probability__output, 0.0 AS update__output
FROM unnormalized AS u
INNER JOIN totals AS t ON u.row_id = t.row_id
