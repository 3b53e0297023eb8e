-- Each value's surprisal and coefficients, for one lookup per cell. Unseen values have negative ids, and come first.
-- One row per value, and one for the unseen values of each selected attribute.
-- Reads: coefficients, domain, value_signatures. Parameters: first_class_id, output_count.
WITH all_values AS (
    SELECT value_id FROM domain
    UNION ALL
    SELECT value_id FROM value_signatures
    WHERE value_id < 0
)

SELECT
    v.value_id AS lookup_index, coalesce(min(s.surprisal), 0) AS surprisal,
    coalesce(sum(indicator(c.class_id = $first_class_id + $output_index) * c.coefficient), 0) AS coefficient__output
FROM all_values AS v
LEFT JOIN coefficients AS c ON v.value_id = c.value_id
LEFT JOIN value_signatures AS s ON v.value_id = s.value_id
GROUP BY v.value_id
