-- The keys or the range that each kept condition accepts. A value can have two keys: 007 also matches 7.
-- One row per kept rule, condition and key.
-- Reads: kinds, known_keys, rule_conditions.
SELECT c.rank, k.attribute, k.is_binned, v.key, v.exact, v.low, v.high
FROM rule_conditions AS c
INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
INNER JOIN known_keys AS v ON c.value_id = v.value_id
ORDER BY c.rank, c.value_id, length(v.key)
