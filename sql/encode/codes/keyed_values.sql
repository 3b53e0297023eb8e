-- Each raw value interpreted as its column's type, in both training and scoring. The key is '' for a missing value, '#'
-- for any number or date, and otherwise the case-folded text.
-- One row per attribute and raw value.
-- Reads: cased_keys, kinds, parsed. Parameters: allows_later_dates.
WITH interpreted AS (
    SELECT
        p.attribute_id,
        p.raw_value,
        p.typed_number,
        p.row_count,
        CASE WHEN c.key IS NULL OR is_empty(p.normalized) THEN p.normalized ELSE c.key END AS normalized,
        k.attribute,
        k.parsed_type,
        k.is_binned,
        CASE WHEN k.parsed_type = 'text' THEN is_empty(p.normalized) AND c.key IS NULL ELSE p.is_blank END
            AS is_missing,
        CASE k.parsed_type
            WHEN 'date' THEN p.day
            WHEN 'time' THEN p.seconds
            WHEN 'number' THEN coalesce(p.number, CASE WHEN k.minimum = 0 AND k.maximum = 1 THEN p.boolean_value END)
        END AS number,
        k.parsed_type = 'date' AND $allows_later_dates AS allows_later,
        k.minimum,
        k.maximum
    FROM parsed AS p
    INNER JOIN kinds AS k ON p.attribute_id = k.attribute_id
    LEFT JOIN cased_keys AS c ON p.attribute_id = c.attribute_id AND p.cased_text = c.key
    WHERE k.exclusion_reason IS NULL
)

SELECT
    attribute_id,
    raw_value,
    typed_number,
    row_count,
    CASE
        WHEN is_missing THEN ''
        WHEN number IS NOT NULL THEN '#'
        WHEN parsed_type = 'boolean' THEN normalize_boolean(normalized)
        WHEN is_binned THEN as_text(raise_invalid_value(attribute, parsed_type, raw_value))
        ELSE normalized
    END AS key,
    coalesce(number, 0) AS number,
    CASE WHEN is_binned THEN 0 ELSE coalesce(number, 0) END AS exact,
    indicator(number < minimum OR (number > maximum AND NOT allows_later)) AS is_out_of_range,
    indicator(number > maximum AND allows_later) AS is_after_range
FROM interpreted
