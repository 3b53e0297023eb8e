-- Each attribute's contribution to a pattern's score. A row that matches nothing is omitted: it gets the majority
-- class.
-- One row per input row, best-matching pattern and selected attribute.
-- Reads: labels, neighbor_values, pattern_keys, row_values. Parameters: total_points.
SELECT
    n.row_id,
    n.pattern_id,
    l.class,
    round_count(n.row_count) AS row_count,
    t.training_keys,
    n.match_count,
    n.pattern_score,
    r.attribute,
    r.value,
    n.value AS pattern_value,
    r.value_id = n.value_id AS agrees,
    indicator(r.value_id = n.value_id) * n.points / $total_points AS contribution
FROM neighbor_values AS n
INNER JOIN labels AS l ON n.class_id = l.class_id
INNER JOIN row_values AS r ON n.row_id = r.row_id AND n.attribute_id = r.attribute_id
LEFT JOIN pattern_keys AS t ON n.pattern_id = t.pattern_id
ORDER BY n.row_id ASC, n.pattern_score DESC, n.pattern_id ASC, n.points DESC
