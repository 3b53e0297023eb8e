-- What a step of 1 along the direction adds to each margin.
-- One row per row and class group.
-- Reads: cells, probabilities, value_directions. Parameters: output_count.
WITH sums AS (
    SELECT
        c.row_id, c.class_group, sum(v.direction__output) AS update__output,
        -- A sum over both tables keeps DuckDB from first grouping the cells, which all differ.
        sum(v.direction_0 * 0 * c.value_id) AS zero
    FROM cells AS c
    INNER JOIN value_directions AS v ON c.value_id = v.value_id AND c.class_group = v.class_group
    GROUP BY c.row_id, c.class_group
)

SELECT p.*, s.update__output + s.zero AS update__output
FROM probabilities AS p
INNER JOIN sums AS s ON p.row_id = s.row_id AND p.class_group = s.class_group
