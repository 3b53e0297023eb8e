-- The kinds of all attributes, the derived ones included. A date that a difference replaces is excluded, and so are its
-- month and day of the month, which could stand in for it.
-- One row per attribute.
-- Reads: date_parts, derived, derived_values, kinds.
WITH replaced AS (
    SELECT replaced_id AS attribute_id FROM derived
    UNION DISTINCT
    SELECT p.attribute_id
    FROM date_parts AS p
    INNER JOIN derived AS d ON p.column_id = d.replaced_id
    WHERE p.part IN ('month', 'day of month')
)

SELECT
    k.attribute_id, k.attribute, k.kind, k.parsed_type, k.is_binned, k.minimum, k.maximum, k.raw_value_count, k.longest,
    k.unparsable_value,
    CASE WHEN r.attribute_id IS NULL THEN k.exclusion_reason ELSE 'a difference of dates replaces it' END
        AS exclusion_reason
FROM kinds AS k
LEFT JOIN replaced AS r ON k.attribute_id = r.attribute_id
UNION ALL
SELECT
    d.attribute_id,
    d.attribute,
    CASE d.operation WHEN 'category' THEN 'category' ELSE 'number' END AS kind,
    'number' AS parsed_type,
    d.operation <> 'category' AS is_binned,
    min(v.number) AS minimum,
    max(v.number) AS maximum,
    count(*) AS raw_value_count,
    0 AS longest,
    NULL AS unparsable_value,
    NULL AS exclusion_reason
FROM derived AS d
INNER JOIN derived_values AS v ON d.attribute_id = v.attribute_id AND v.key = '#'
GROUP BY d.attribute_id, d.attribute, d.operation
