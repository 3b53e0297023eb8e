-- Every attribute's values. A bin holds the numbers with low < number <= high. Dates count days from 1970.
-- One row per attribute and value.
-- Reads: domain, kinds, value_entropies.
SELECT
    k.attribute,
    d.code AS bin,
    d.value,
    nullif(d.low, -1e308) AS low,
    nullif(d.high, 1e308) AS high,
    round_count(coalesce(v.row_count, 0)) AS row_count,
    v.entropy
FROM domain AS d
INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
LEFT JOIN value_entropies AS v ON d.value_id = v.value_id
ORDER BY d.value_id ASC
