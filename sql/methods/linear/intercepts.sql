-- Each class's logit before any value counts. With `is_balanced`, a class's weight is its inverse frequency.
-- One row per class.
-- Reads: class_counts, coefficients. Parameters: effective_rows, is_balanced.
WITH log_counts AS (
    SELECT
        class_id, share, ln(share * $effective_rows + 0.5) AS log_count,
        sum(ln(share * $effective_rows + 0.5) * indicator(class_id = 1)) OVER () AS first_log_count
    FROM class_counts
)

SELECT
    k.class_id,
    quantize(k.log_count - k.first_log_count + coalesce(v.coefficient, 0)) AS intercept,
    quantize(-ln(k.share) * indicator($is_balanced)) AS log_class_weight
FROM log_counts AS k
LEFT JOIN coefficients AS v ON k.class_id = v.class_id AND v.value_id = 0
