-- The kinds by which scoring parses its input: with no derived attribute, but with the dates that those replace.
-- One row per attribute that is not derived.
-- Reads: derived, kinds.
SELECT k.* REPLACE (CASE WHEN r.replaced_id IS NULL THEN k.exclusion_reason END AS exclusion_reason)
FROM kinds AS k
LEFT JOIN (SELECT DISTINCT d.replaced_id FROM derived AS d) AS r ON k.attribute_id = r.replaced_id
WHERE k.attribute_id NOT IN (SELECT d.attribute_id FROM derived AS d)
