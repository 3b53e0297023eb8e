-- The four most common values of each column, of which NULL may be one. Of two values, the rarer says it all.
-- One row per column and such value.
-- Reads: cells.
WITH counts AS (
    SELECT
        column_index,
        cell,
        count(*) / sum(count(*)) OVER (PARTITION BY column_index) AS fraction,
        count(*) OVER (PARTITION BY column_index) AS value_count,
        row_number() OVER (PARTITION BY column_index ORDER BY count(*) DESC, cell ASC NULLS LAST) AS rank
    FROM cells
    GROUP BY column_index, cell
)

SELECT column_index, cell
FROM counts
WHERE rank <= 4 AND (fraction >= 0.02 OR value_count <= 4) AND (rank > 1 OR value_count > 2)
ORDER BY column_index, rank
