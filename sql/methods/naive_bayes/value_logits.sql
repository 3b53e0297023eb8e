-- Every value has a logit for every class: 0 for one that was not fitted, such as the unseen value 0.
-- One row per value and class.
-- Reads: class_counts, domain, fitted_logits.
WITH all_values AS (
    SELECT value_id FROM domain
    UNION ALL
    SELECT 0 AS value_id
)

SELECT v.value_id, k.class_id, coalesce(l.logit, 0) AS logit
FROM all_values AS v
CROSS JOIN class_counts AS k
LEFT JOIN fitted_logits AS l ON v.value_id = l.value_id AND k.class_id = l.class_id
