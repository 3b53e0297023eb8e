-- The training rows that a model keeps, by their bands. Classes that are not plotted count as class 0.
-- One row per pattern and attribute with bands.
-- Reads: bands, pattern_values, patterns. Parameters: max_classes, positive_id.
WITH value_bands AS (
    SELECT attribute_id, value, min(band) AS band FROM bands
    GROUP BY attribute_id, value
)

SELECT
    p.pattern_id,
    p.class_id * indicator(p.class_id = $positive_id OR ($positive_id = 0 AND p.class_id <= $max_classes)) AS class_id,
    p.row_count,
    v.attribute_id,
    coalesce(s.band, 100) AS band
FROM patterns AS p
INNER JOIN pattern_values AS v ON p.pattern_id = v.pattern_id
LEFT JOIN value_bands AS s ON v.attribute_id = s.attribute_id AND v.value = s.value
WHERE v.attribute_id IN (SELECT b.attribute_id FROM bands AS b)
