-- The default `weights` view. Attributes are ranked by information gain, and weighted by the method's importances.
-- One row per attribute.
-- Reads: attribute_scores, raw_importances.
SELECT
    s.attribute_id,
    s.information_gain,
    s.information_gain AS score,
    row_number() OVER (ORDER BY round_to_scale(s.information_gain, 1e9) DESC, s.attribute_id ASC) AS rank,
    coalesce(i.raw_importance / sum(i.raw_importance) OVER (), 0) AS weight,
    true AS selected
FROM attribute_scores AS s
LEFT JOIN raw_importances AS i ON s.attribute_id = i.attribute_id
