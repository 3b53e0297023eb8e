-- The keys in which a parsed cell is looked up. A stored key may not be in Unicode NFC, so that form is added.
-- One row per value and key.
-- Reads: value_keys.
SELECT attribute_id, key, exact, low, high, value_id FROM value_keys
UNION ALL
SELECT v.attribute_id, normalize_nfc(v.key) AS key, v.exact, v.low, v.high, min(v.value_id) AS value_id
FROM value_keys AS v
WHERE
    v.key <> normalize_nfc(v.key) AND NOT EXISTS (
        SELECT 1 FROM value_keys AS o
        WHERE o.attribute_id = v.attribute_id AND o.key = normalize_nfc(v.key)
    )
GROUP BY v.attribute_id, normalize_nfc(v.key), v.exact, v.low, v.high
