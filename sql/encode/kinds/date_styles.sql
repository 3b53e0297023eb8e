-- The format of each date column in training, which scoring enforces. `time_style` is defined in functions/times.sql.
-- Two-digit years map to the 100 years from `first_year`, which are centered on the training range, ignoring sentinel
-- dates. It is 0 if that range is too long to determine the century.
-- One row per date attribute.
-- Reads: kinds, parsed.
WITH dates AS (
    SELECT
        k.attribute_id,
        k.attribute,
        p.raw_value,
        p.day,
        parse_time_style(p.normalized) AS style,
        CASE WHEN p.day BETWEEN -25565 AND 47481 THEN 1970 + p.day / 365.2425 END AS year_number
    FROM parsed AS p
    INNER JOIN kinds AS k ON p.attribute_id = k.attribute_id
    WHERE k.parsed_type = 'date' AND p.day IS NOT NULL
)

SELECT
    attribute_id,
    CASE
        WHEN bool_or(style = 'zoned') THEN 'zoned'
        WHEN bool_and(day = floor(day)) THEN 'date'
        WHEN bool_or(style = 'date') THEN 'mixed'
        ELSE 'local'
    END AS time_style,
    cast(CASE
        WHEN max(year_number) - min(year_number) >= 98 THEN 0
        ELSE floor((min(year_number) + max(year_number)) / 2 - 49.5)
    END AS INTEGER) AS first_year,
    'column "' || attribute || '" has values with a time zone, such as "'
    || min(raw_value) FILTER (WHERE style = 'zoned') || '", and with none, such as "'
    || min(raw_value) FILTER (WHERE style <> 'zoned') || '": give an offset to all of them, or to none' AS error_message
FROM dates
GROUP BY attribute_id, attribute
