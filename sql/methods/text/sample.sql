-- The rows that a text model is fitted on: the first in the shuffle, up to about `max_characters`.
-- One row per such training row, and per validation row.
-- Distributed windows: running.
-- Reads: fit_rows, shuffle, texts. Parameters: max_characters.
WITH lengths AS (
    SELECT row_id, sum(length(raw_value)) AS characters FROM texts
    GROUP BY row_id
),

running AS (
    SELECT r.*, sum(coalesce(l.characters, 0) + 20) OVER (ORDER BY r.shuffle_rank) AS cumulative_characters
    FROM fit_rows AS r
    LEFT JOIN lengths AS l ON r.row_id = l.row_id
    WHERE NOT r.is_validation
),

sampled AS (
    SELECT row_id, class_id, shuffle_rank, is_validation FROM running
    WHERE cumulative_characters <= $max_characters
    UNION ALL
    SELECT row_id, class_id, shuffle_rank, is_validation FROM fit_rows
    WHERE is_validation
)

SELECT s.row_id, s.class_id, s.shuffle_rank, s.is_validation, w.weight
FROM sampled AS s
INNER JOIN shuffle AS w ON s.row_id = w.row_id
