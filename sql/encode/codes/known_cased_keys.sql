-- The keys that training distinguished by letter case, or from the missing-value marker that they resemble.
-- One row per attribute and such key.
-- Reads: domain.
SELECT attribute_id, as_text(key) AS key FROM domain
WHERE key <> to_lowercase(key)
UNION DISTINCT
SELECT attribute_id, as_text(value) AS key FROM domain
WHERE key <> '' AND is_empty(key)
