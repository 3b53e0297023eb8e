-- The classes that no kept rule predicts.
-- One row per such class.
-- Reads: kept_rules, labels, mined_rules.
SELECT
    l.class_id, l.raw_value, round_count(l.row_count) AS row_count,
    l.class_id IN (SELECT m.class_id FROM mined_rules AS m) AS has_candidates
FROM labels AS l
WHERE l.class_id NOT IN (SELECT r.class_id FROM kept_rules AS r)
ORDER BY l.class_id
