-- The relations of a loop's state as one: the rows of the largest, and a last row with the others as lists. After
-- the last iteration its number is NULL, and there is no state.
-- One row per row of the largest relation, and one more.
-- Parameters: condition, iteration, largest, lists, max_iterations.
SELECT t.iteration_index, t.should_continue, s.*
FROM (
    SELECT awps_row AS largest, TRUE AS is_largest FROM $largest AS awps_row
    UNION ALL BY NAME
    SELECT $lists
) AS s
CROSS JOIN (
    SELECT
        max(iteration_index) AS iteration_index,
        max(iteration_index) < $max_iterations AND $condition AS should_continue
    FROM (SELECT $iteration AS iteration_index)
) AS t
WHERE t.iteration_index IS NOT NULL
