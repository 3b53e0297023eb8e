-- The latest quarter of the rows is fold 1, and the rest fold 0. Rows with one timestamp stay in one fold.
-- One row per labelled row.
-- Reads: fields.
SELECT
    row_id,
    indicator(
        rank() OVER (ORDER BY row_time) - 1 >= 0.75 * count(*) OVER () OR row_time = max(row_time) OVER ()
    ) AS fold
FROM fields
WHERE label_key(as_text(label)) IS NOT NULL
