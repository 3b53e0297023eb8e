-- After the pending step: each term's coefficients, and the update to each value's. Value 0 updates the intercepts.
-- One row per feature and class group, with either a term_id or a value_id.
-- Reads: directions, value_features. Parameters: output_count, step_size.
SELECT
    CASE WHEN d.feature_id > 0 THEN d.feature_id END AS term_id,
    CASE WHEN d.feature_id <= 0 THEN -d.feature_id END AS value_id,
    d.class_group,
    CASE
        WHEN d.feature_id > 0 THEN d.coefficient__output + $step_size * d.direction__output
        ELSE quantize(coalesce(v.x, 0.25) * (d.coefficient__output + $step_size * d.direction__output))
    END AS logit__output
FROM directions AS d
LEFT JOIN value_features AS v ON d.feature_id = -v.value_id
