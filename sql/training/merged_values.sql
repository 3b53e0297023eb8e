-- The raw values that were merged into one category or class.
-- One row per attribute and key with several raw values.
-- Reads: keyed_values, kinds, label_keys. Parameters: target.
WITH raw_values AS (
    SELECT k.attribute, r.key, r.raw_value
    FROM keyed_values AS r
    INNER JOIN kinds AS k ON r.attribute_id = k.attribute_id
    WHERE r.key NOT IN ('', '#')
    UNION ALL
    SELECT $target AS attribute, key, raw_value FROM label_keys
    WHERE key IS NOT NULL
)

SELECT attribute, min(raw_value) AS first_raw_value, max(raw_value) AS last_raw_value
FROM raw_values
GROUP BY attribute, key
HAVING count(*) > 1
ORDER BY attribute, key
