-- ln P(value | class), with one effective row added to every count (Laplace).
-- One row per value and class.
-- Reads: attribute_scores, counts, value_entropies.
WITH class_totals AS (
    SELECT class_id, sum(row_count) AS row_count FROM counts
    WHERE attribute_id = (SELECT min(c.attribute_id) FROM counts AS c)
    GROUP BY class_id
)

SELECT
    v.value_id,
    k.class_id,
    quantize_fine(ln((coalesce(c.row_count, 0) + 1.0) / (k.row_count + a.value_count))) AS logit
FROM value_entropies AS v
INNER JOIN attribute_scores AS a ON v.attribute_id = a.attribute_id
CROSS JOIN class_totals AS k
LEFT JOIN counts AS c ON v.value_id = c.value_id AND k.class_id = c.class_id
