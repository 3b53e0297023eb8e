-- Each cell with its `number`, or with `own_text` where its bin or category would not show its value.
-- One row per row of `cells`.
-- Reads: cells, domain, kinds.
SELECT
    c.*, k.attribute, d.value AS bin,
    CASE WHEN k.kind = 'number' THEN parse_number(c.raw_value) END AS number,
    CASE
        WHEN k.kind = 'date' THEN regexp_keep_group(trim_whitespace(c.raw_value), '^(.*) 00:00:00$')
        WHEN k.kind = 'time' OR coalesce(d.is_range, TRUE) THEN trim_whitespace(c.raw_value)
    END AS own_text
FROM cells AS c
INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
LEFT JOIN domain AS d ON c.value_id = d.value_id
