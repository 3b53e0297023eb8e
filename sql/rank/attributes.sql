-- The public view of the attributes, best first.
-- One row per attribute.
-- Reads: kinds, weights.
SELECT k.attribute, k.kind, w.information_gain, w.score, w.rank, w.weight, w.selected
FROM weights AS w
INNER JOIN kinds AS k ON w.attribute_id = k.attribute_id
ORDER BY w.rank ASC
