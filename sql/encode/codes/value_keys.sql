-- The keys that map a parsed cell to its value. A code such as 007 also matches 7, and 2.50 matches 2.5, as a
-- spreadsheet or a numeric column would give them, unless that is ambiguous.
-- One row per value and key.
-- Reads: domain.
WITH codes AS (
    SELECT
        attribute_id, key, value_id, regexp_sub(key, '^0+([0-9]+)$|^([0-9]+[.][0-9]*[1-9])0+$', '#1#2') AS stripped_key
    FROM domain
    WHERE regexp_matches(key, '^[0-9]+([.][0-9]+)?$')
)

SELECT attribute_id, key, exact, low, high, value_id FROM domain
UNION ALL
SELECT attribute_id, stripped_key AS key, 0.0 AS exact, -1e308 AS low, 1e308 AS high, min(value_id) AS value_id
FROM codes
GROUP BY attribute_id, stripped_key
HAVING count(*) = 1 AND min(key) <> stripped_key
