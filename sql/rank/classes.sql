-- The public view of the classes.
-- One row per class.
-- Reads: labels.
SELECT l.class, round_count(l.row_count) AS row_count, 1.0 * l.row_count / sum(l.row_count) OVER () AS share
FROM labels AS l
ORDER BY l.class_id ASC
