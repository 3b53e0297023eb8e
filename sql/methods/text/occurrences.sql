-- The terms of each text that are in the vocabulary.
-- One row per occurrence of such a term.
-- Reads: row_terms, terms.
SELECT r.row_id, t.term_id, t.weight
FROM row_terms AS r
INNER JOIN terms AS t ON r.attribute_id = t.attribute_id AND r.term_type = t.term_type AND r.term = t.term
