-- Before the first iteration, a coefficient is that of `start_solution`, or else 0. `preconditioner` is the
-- inverse of the Hessian's diagonal.
-- One row per feature and class.
-- Reads: class_priors, features, start_solution.
WITH moments AS (
    SELECT
        feature_id,
        CASE WHEN feature_id = 0 THEN 1 ELSE sum(frequency * x * x) - pow(sum(frequency * x), 2) END AS x_variance
    FROM features
    GROUP BY feature_id
)

SELECT
    f.feature_id, c.class_id, 1 / (1 + c.row_count * f.x_variance * c.prior * (1 - c.prior)) AS preconditioner,
    coalesce(s.coefficient, 0.0) AS coefficient, 0.0 AS negative_gradient, 0.0 AS direction
FROM moments AS f
CROSS JOIN class_priors AS c
LEFT JOIN start_solution AS s ON f.feature_id = s.feature_id AND c.class_id = s.class_id
