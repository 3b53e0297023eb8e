-- The rule list. `coverage` is the fraction of the training rows that the rules so far classify correctly.
-- One row per kept rule.
-- Reads: kept_rules, labels.
SELECT r.rank, r.conditions, l.class, r.support, r.confidence, r.coverage
FROM kept_rules AS r
INNER JOIN labels AS l ON r.class_id = l.class_id
ORDER BY r.rank ASC
