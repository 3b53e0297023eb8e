-- How many of the rows to evaluate have a label, and how many of those are no class of the model.
-- One row per evaluation.
-- Reads: fields, true_labels.
SELECT
    count(*) AS labelled_rows,
    count(*) FILTER (WHERE t.class_id < 0) AS unseen_rows,
    min(t.raw_value) FILTER (WHERE t.class_id < 0) AS example
FROM fields AS f
INNER JOIN true_labels AS t ON as_text(f.label) = t.raw_value
