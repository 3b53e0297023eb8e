-- For a method with no importance of its own: the gain of each attribute that it uses, above the minimum of 1e-4.
-- A text attribute's gain means nothing, as its only values are present and missing.
-- One row per attribute other than text and tags.
-- Reads: gains, kinds, weights.
SELECT g.attribute_id, (g.gain - 1e-4) * indicator(w.selected AND w.weight > 0) AS raw_importance
FROM gains AS g
INNER JOIN weights AS w ON g.attribute_id = w.attribute_id
INNER JOIN kinds AS k ON g.attribute_id = k.attribute_id
WHERE k.kind NOT IN ('text', 'tags')
