-- Repeats a step. Each iteration reads the state of the previous one, and only the last state is kept.
-- One row per row of the last state. If it `keeps_lists`, also one per earlier iteration.
-- Parameters: following, initial, iterations, keeps_lists.
WITH RECURSIVE $iterations AS (
    ($initial)
    UNION ALL
    ($following)
)

SELECT * FROM $iterations
WHERE NOT should_continue OR ($keeps_lists AND NOT is_largest)
