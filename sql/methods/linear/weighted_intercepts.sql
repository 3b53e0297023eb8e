-- The user's own weight for a class multiplies its odds.
-- One row per class.
-- Reads: class_weights, intercepts, labels.
WITH matched AS (
    SELECT
        coalesce(
            t.class_id, l.class_id, raise_input_error('class_weight names "' || w.label || '", which is not a class')
        ) AS class_id,
        w.weight
    FROM class_weights AS w
    LEFT JOIN labels AS t ON normalize_text(w.label) = t.key
    LEFT JOIN labels AS l ON label_key(w.label) = l.key
)

SELECT
    p.class_id,
    p.intercept,
    quantize(ln(CASE
        WHEN count(*) = 1 THEN coalesce(min(m.weight), 1) ELSE raise_input_error('class_weight names a class twice')
    END)) AS log_class_weight
FROM intercepts AS p
LEFT JOIN matched AS m ON p.class_id = m.class_id
GROUP BY p.class_id, p.intercept
