-- The predictions with their reasons as text.
-- One row per input row.
-- Reads: predictions, top_reasons.
WITH texts AS (
    SELECT
        row_id,
        string_agg(attribute || coalesce(' has "' || tokens || '"', ' = ' || own_value), '; ' ORDER BY reason_rank)
            AS reasons
    FROM top_reasons
    GROUP BY row_id
)

SELECT p.*, coalesce(r.reasons, '') AS reasons
FROM predictions AS p
LEFT JOIN texts AS r ON p.row_id = r.row_id
