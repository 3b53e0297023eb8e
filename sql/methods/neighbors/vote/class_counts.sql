-- How many of each pattern's rows have a class, and how many the linear model expects to. A class with neither is
-- left out. Of two classes, only the second is listed: the first has the rest of the rows.
-- Rows count by their `weight`.
-- One row per pattern and class.
-- Reads: probabilities, reference_rows. Parameters: has_coefficients, is_binary, word_count.
SELECT
    r.pattern_id, r.node, p.class_id, sum(r.weight) AS row_count,
    sum(r.weight * indicator(r.class_id = p.class_id)) AS observed,
    sum(quantize(r.weight * p.probability)) * indicator($has_coefficients) AS expected,
    r.signature__word
FROM reference_rows AS r
INNER JOIN probabilities AS p ON r.row_id = p.row_id
WHERE
    CASE
        WHEN $is_binary THEN p.class_id = 2
        ELSE p.class_id = r.class_id OR ($has_coefficients AND round_to_scale(p.probability, 1e9) > 0.01)
    END
GROUP BY r.pattern_id, r.node, p.class_id, r.signature__word
-- A partition's rows are read together, so they should be adjacent in memory.
ORDER BY r.node
