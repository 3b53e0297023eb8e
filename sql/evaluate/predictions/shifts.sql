-- The share of the input rows at each level (actual), beside that of the validation rows (expected).
-- One row per measure and level or class.
-- Reads: histogram, reference_histogram.
WITH combined AS (
    SELECT measure, level, row_count AS reference_rows, 0.0 AS input_rows FROM reference_histogram
    UNION ALL
    SELECT measure, level, 0.0 AS reference_rows, row_count AS input_rows FROM histogram
)

SELECT
    measure,
    CASE measure WHEN 1 THEN 'positive probability' WHEN 2 THEN 'predicted class' ELSE 'confidence' END AS name,
    level,
    sum(reference_rows) AS reference_rows,
    sum(reference_rows) / nullif(sum(sum(reference_rows)) OVER (PARTITION BY measure), 0) AS expected,
    sum(input_rows) / nullif(sum(sum(input_rows)) OVER (PARTITION BY measure), 0) AS actual,
    least(sum(sum(reference_rows)) OVER (PARTITION BY measure), sum(sum(input_rows)) OVER (PARTITION BY measure))
        AS smaller_total
FROM combined
GROUP BY measure, level
