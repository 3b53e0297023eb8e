-- The vote's correction, centered over the classes, as attribute -1.
-- One row per row of `targets`.
-- Reads: corrections, targets.
WITH centered AS (
    SELECT row_id, class_id, correction - avg(correction) OVER (PARTITION BY row_id) AS contribution FROM corrections
)

SELECT c.row_id, c.class_id, -1 AS attribute_id, c.contribution
FROM centered AS c
INNER JOIN targets AS t ON c.row_id = t.row_id AND c.class_id = t.class_id
