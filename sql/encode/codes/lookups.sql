-- The encoder's lookup tables. It tries each category's most common `raw_value`, which needs no case folding, and then
-- its `key`. An unbinned column of numbers or dates is looked up by `number`.
-- One row per value and lookup key.
-- Reads: domain, known_keys.
SELECT attribute_id, 'raw_value' AS lookup_type, value AS text, exact AS number, value_id, FALSE AS is_cased
FROM domain
WHERE key NOT IN ('', '#')
UNION ALL
SELECT
    attribute_id,
    CASE WHEN key = '#' THEN 'number' ELSE 'key' END AS lookup_type,
    key AS text,
    exact AS number,
    value_id,
    key <> to_lowercase(key) AS is_cased
FROM known_keys
WHERE key <> ''
