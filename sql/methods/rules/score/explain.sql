-- The rules that decided each row. The default has no rank, support or confidence.
-- One row per input row and rule that it matches.
-- Reads: kept_rules, labels, matched_rules. Parameters: default_class_id.
SELECT m.row_id, r.rank, coalesce(r.conditions, '(default)') AS conditions, l.class, r.support, r.confidence
FROM matched_rules AS m
LEFT JOIN kept_rules AS r ON m.rank = r.rank
INNER JOIN labels AS l ON coalesce(r.class_id, $default_class_id) = l.class_id
ORDER BY m.row_id, m.rank
