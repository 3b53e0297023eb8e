-- The parsed raw values, in which each level of an ordered categorical has its index as its number.
-- One row per attribute and raw value.
-- Reads: levels, parsed.
SELECT
    p.attribute_id,
    p.raw_value,
    p.typed_number,
    p.row_count,
    p.cased_text,
    p.normalized,
    p.is_blank AND l.ordinal IS NULL AS is_blank,
    coalesce(cast(l.ordinal AS DOUBLE), p.number) AS number,
    p.day,
    p.seconds,
    p.boolean_value
FROM parsed AS p
LEFT JOIN levels AS l ON p.attribute_id = l.attribute_id AND p.raw_value = l.raw_value
