-- Before the first iteration, every coefficient is 0. `preconditioner` lets frequent and rare features converge at a
-- similar rate, but damps the rarest.
-- One row per feature and class group.
-- Reads: features, intercepts. Parameters: first_class_id, output_count.
WITH preconditioners AS (
    SELECT feature_id, 1 / (sum(x * x) + 3) AS preconditioner FROM features
    GROUP BY feature_id
),

class_groups AS (
    SELECT DISTINCT (class_id - $first_class_id) // $output_count AS class_group FROM intercepts
    WHERE class_id >= $first_class_id
)

SELECT
    p.feature_id, g.class_group, p.preconditioner,
    0.0 AS coefficient__output, 0.0 AS residual__output, 0.0 AS direction__output
FROM preconditioners AS p
CROSS JOIN class_groups AS g
