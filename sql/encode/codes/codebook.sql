-- The constants of the encoder's expressions. The attributes with the most values are joined to their lookups instead,
-- and list only their case-sensitive keys.
-- One row per attribute and bin or lookup entry.
-- Reads: domain, kinds, lookups. Parameters: max_inlined_values, max_joins.
WITH sizes AS (
    SELECT
        attribute_id,
        max(value_id * indicator(key = '')) AS missing_id,
        count(*) > $max_inlined_values AND row_number() OVER (ORDER BY count(*) DESC, attribute_id ASC) <= $max_joins
            AS is_large
    FROM domain
    GROUP BY attribute_id
),

described AS (
    SELECT
        k.attribute_id, k.is_binned, k.minimum, k.maximum, s.missing_id, s.is_large AND NOT k.is_binned AS is_joined
    FROM kinds AS k
    INNER JOIN sizes AS s ON k.attribute_id = s.attribute_id
)

SELECT d.*, l.lookup_type, l.text, l.number, l.value_id, l.is_cased, v.low, v.high
FROM described AS d
LEFT JOIN lookups AS l ON d.attribute_id = l.attribute_id AND (l.is_cased OR NOT d.is_joined)
LEFT JOIN domain AS v ON l.value_id = v.value_id
ORDER BY d.attribute_id, l.value_id, l.text
