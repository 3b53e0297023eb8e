-- The population stability index of the predictions, then that of each attribute, weighted by its importance. An
-- attribute of unknown importance has weight 1. Classes with under 20 validation rows are pooled, unless they are now
-- common. Half a row is added to both shares in the logarithm, so that a level which one side lacks counts little.
-- One row per attribute or measure of the predictions.
-- Reads: attribute_drift, importances, shifts.
WITH pooled AS (
    SELECT measure, name, sum(expected) AS expected, sum(actual) AS actual, 0.5 / min(smaller_total) AS half_row
    FROM shifts
    WHERE smaller_total > 0
    GROUP BY measure, name, CASE WHEN measure = 2 AND reference_rows < 20 AND actual < 0.05 THEN 0 ELSE level END
),

combined AS (
    SELECT
        0 AS section,
        d.attribute_id AS row_index,
        d.attribute,
        d.psi,
        d.unseen_share,
        d.missing_share,
        d.training_missing_share,
        d.out_of_range_share,
        round_to_scale(i.raw_importance / nullif(sum(i.raw_importance) OVER (), 0), 1e12) AS importance
    FROM attribute_drift AS d
    LEFT JOIN importances AS i ON d.attribute_id = i.attribute_id
    UNION ALL
    SELECT
        -1 AS section,
        measure AS row_index,
        '(' || name || ')' AS attribute,
        round_to_scale(sum((actual - expected) * ln((actual + half_row) / (expected + half_row))), 1e9) AS psi,
        NULL AS unseen_share,
        NULL AS missing_share,
        NULL AS training_missing_share,
        NULL AS out_of_range_share,
        NULL AS importance
    FROM pooled
    GROUP BY measure, name
)

SELECT
    attribute,
    psi,
    unseen_share,
    missing_share,
    training_missing_share,
    out_of_range_share,
    importance,
    CASE WHEN section = 0 THEN round_to_scale(psi * coalesce(importance, 1), 1e12) END AS weighted_psi,
    section < 0 AS is_prediction
FROM combined
ORDER BY section ASC, weighted_psi DESC, psi DESC, row_index ASC
