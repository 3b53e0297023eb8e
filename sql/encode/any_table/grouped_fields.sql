-- Each row's label, its group if there is an entity column, and its free texts as a sort key.
-- One row per input row.
-- Reads: fields, group_cells, text_cells.
WITH row_texts AS (
    SELECT row_id, aggregate_array(casefold_text(full_text), attribute_id) AS texts FROM text_cells
    GROUP BY row_id
)

SELECT f.*, nullif(normalize_text(g.raw_value), '') AS row_group, t.texts
FROM fields AS f
LEFT JOIN group_cells AS g ON f.row_id = g.row_id
LEFT JOIN row_texts AS t ON f.row_id = t.row_id
