-- The parsed raw values, with each date validated against the time style of its column in training.
-- One row per attribute and raw value.
-- Reads: columns, date_styles, kinds, parsed.
SELECT
    p.* REPLACE (
        CASE
            WHEN
                p.day IS NOT NULL AND is_time_style_mismatch(
                    CASE WHEN c.has_time_zone THEN 'instant' ELSE parse_time_style(p.normalized) END, s.time_style
                )
                THEN raise_time_style_error(k.attribute, s.time_style, p.raw_value)
            WHEN s.time_style = 'date' THEN floor(p.day)
            ELSE p.day
        END AS day
    )
FROM parsed AS p
INNER JOIN kinds AS k ON p.attribute_id = k.attribute_id
LEFT JOIN columns AS c ON p.attribute_id = c.attribute_id
LEFT JOIN date_styles AS s ON p.attribute_id = s.attribute_id
