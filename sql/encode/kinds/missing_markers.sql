-- The texts in a file that may be either missing-value markers or data. One is data if its column has similar values:
-- NA among upper-case codes, a dot among symbols, N/A beside empty cells. The user must resolve an ambiguous label.
-- One row per column and such text. The target is attribute 0.
-- Reads: raw_value_counts. Parameters: markers.
WITH cells AS (
    SELECT DISTINCT attribute_id, trim_whitespace(raw_value) AS raw_value FROM raw_value_counts
    WHERE attribute_id IN (
        SELECT s.attribute_id FROM raw_value_counts AS s
        WHERE CASE WHEN length(s.raw_value) <= 8 THEN trim_whitespace(s.raw_value) IN ($markers) END
    )
),

profiles AS (
    SELECT
        attribute_id,
        bool_and(regexp_matches(raw_value, '^(-?(0|[1-9][0-9]{0,14})([.][0-9]+)?)?$')) AS is_numeric,
        bool_and(raw_value = '' OR parse_boolean(to_lowercase(raw_value)) IS NOT NULL) AS is_boolean,
        2 * sum(indicator(regexp_matches(raw_value, '^[A-Z]{2,5}$'))) >= sum(indicator(raw_value <> '')) AS has_codes,
        bool_or(regexp_matches(raw_value, '^[!-/:-@]$')) AS has_symbols,
        bool_or(raw_value = '') AS has_empty_cells
    FROM cells
    WHERE raw_value NOT IN ($markers)
    GROUP BY attribute_id
)

SELECT
    c.attribute_id,
    c.raw_value,
    coalesce(p.is_numeric, FALSE) AS is_numeric,
    coalesce(CASE
        WHEN p.is_numeric OR p.is_boolean THEN TRUE
        WHEN c.raw_value = 'NA' THEN NOT p.has_codes
        WHEN c.raw_value = '.' THEN NOT p.has_symbols
        WHEN c.raw_value = '?' THEN FALSE
        WHEN c.raw_value IN ('N/A', 'n/a') THEN c.attribute_id > 0 AND NOT p.has_empty_cells
    END, TRUE) AS is_missing
FROM cells AS c
LEFT JOIN profiles AS p ON c.attribute_id = p.attribute_id
WHERE c.raw_value IN ($markers)
ORDER BY c.attribute_id ASC, in_byte_order(c.raw_value) ASC
