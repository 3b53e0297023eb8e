-- An action's result in its order, each row after the whole input row that it describes. A table has no order, so a
-- row_id alone would not identify that row.
-- One row per row of the result.
-- Parameters: input, result.
SELECT i.__awps_row__, (r.result_row).*
FROM (SELECT q AS result_row, q.row_id, row_number() OVER () AS row_index FROM ($result) AS q) AS r
INNER JOIN $input AS i ON r.row_id = i.awps_row_id
ORDER BY r.row_index
