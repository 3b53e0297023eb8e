-- The training codes in the domain that has the derived attributes, and lacks the dates that they replace.
-- One row per labelled row and attribute.
-- Reads: derived_codes, domain, previous_domain, row_codes.
SELECT c.row_id, c.attribute_id, d.value_id, c.sub_bin, c.is_missing
FROM row_codes AS c
INNER JOIN previous_domain AS p ON c.value_id = p.value_id
INNER JOIN domain AS d ON p.attribute_id = d.attribute_id AND p.code = d.code
UNION ALL
SELECT row_id, attribute_id, value_id, sub_bin, is_missing FROM derived_codes
