-- The training rows as the model holds them. Equal rows of a class are one pattern, and `row_count` says how many
-- they were.
-- One row per pattern and attribute.
-- Reads: kinds, labels, pattern_values, patterns.
SELECT p.pattern_id, l.class, p.row_count, k.attribute, v.value
FROM patterns AS p
INNER JOIN labels AS l ON p.class_id = l.class_id
INNER JOIN pattern_values AS v ON p.pattern_id = v.pattern_id
INNER JOIN kinds AS k ON v.attribute_id = k.attribute_id
