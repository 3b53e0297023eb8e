-- What the class's prior (attribute 0) and each value add to a row's logits.
-- One row per input row, class and attribute.
-- Reads: codes, intercepts, value_logits.
SELECT c.row_id, v.class_id, c.attribute_id, v.logit AS contribution
FROM codes AS c
INNER JOIN value_logits AS v ON c.value_id = v.value_id
UNION ALL
SELECT r.row_id, p.class_id, 0 AS attribute_id, p.logit AS contribution
FROM (SELECT DISTINCT c.row_id FROM codes AS c) AS r
CROSS JOIN intercepts AS p
