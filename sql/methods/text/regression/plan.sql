-- Whether there are enough validation rows for early stopping, and the iterations that fit in the budget. An iteration
-- costs features times classes, and joining a feature costs about as much as the sums of four classes.
-- One row per fit.
-- Reads: features, validation_rows. Parameters: class_count, max_iterations.
WITH sizes AS (
    SELECT count(*) * ($class_count + 4) AS cost, (SELECT count(*) FROM validation_rows) >= 20 AS can_validate
    FROM features
)

SELECT
    can_validate,
    CASE
        WHEN cost = 0 THEN 0 WHEN can_validate THEN clamp(150000000 // cost, 7, $max_iterations) ELSE 5
    END AS max_iterations
FROM sizes
