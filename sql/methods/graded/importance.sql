-- Feature importances, normalized to sum to 1.
-- One row per attribute.
-- Reads: kinds, raw_importances.
SELECT k.attribute, i.raw_importance / sum(i.raw_importance) OVER () AS importance
FROM raw_importances AS i
INNER JOIN kinds AS k ON i.attribute_id = k.attribute_id
ORDER BY i.raw_importance DESC, k.raw_value_count ASC, k.attribute_id ASC
