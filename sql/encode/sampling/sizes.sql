-- The numbers of attributes and of training rows, which exclude any validation rows.
-- One row per fit.
-- Reads: attribute_scores, class_counts.
SELECT cast(sum(row_count) AS BIGINT) AS training_rows, (SELECT count(*) FROM attribute_scores) AS attribute_count
FROM class_counts
