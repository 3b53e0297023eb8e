-- The weights of the labelled rows.
-- One row per distinct weight.
-- Reads: fields.
SELECT row_weight, count(*) AS row_count
FROM fields
WHERE label_key(as_text(label)) IS NOT NULL
GROUP BY row_weight
