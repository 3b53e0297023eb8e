-- The columns of few values from which one can tell, in all but 1% of the rarer case, whether a date is filled in.
-- One row per such column.
-- Reads: cells.
WITH counts AS (
    SELECT column_index, sum(indicator(has_date)) AS filled_rows, sum(indicator(NOT has_date)) AS empty_rows
    FROM cells
    GROUP BY column_index, cell
)

SELECT column_index
FROM counts
GROUP BY column_index
HAVING
    least(sum(filled_rows), sum(empty_rows)) >= greatest(10, 2 * count(*))
    AND sum(least(filled_rows, empty_rows)) <= 0.01 * least(sum(filled_rows), sum(empty_rows))
ORDER BY column_index
