-- How well the positive class is ranked among the validation rows. Lift is that of the top decile.
-- One row per fit.
-- Reads: ranking, validation_rows. Parameters: positive_id.
SELECT
    round_to_scale(min(roc_auc), 1e9) AS estimated_auc,
    round_to_scale(min(average_precision), 1e9) AS estimated_average_precision,
    round_to_scale(min(precision_at_k * all_rows / nullif(total_positives, 0)), 1e9) AS estimated_lift,
    (
        SELECT count(*) FROM validation_rows AS v
        WHERE v.class_id = $positive_id
    ) AS validation_positives
FROM ranking
WHERE class_id = $positive_id
