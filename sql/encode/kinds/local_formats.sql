-- How many cells of each text column match each number and date format. `ambiguous_value` is a value on which the
-- candidate formats disagree.
-- One row per column that is not all blank.
-- Reads: format_patterns.
WITH trimmed AS (
    SELECT attribute_id, raw_value, row_count, to_lowercase(trim_whitespace(raw_value)) AS normalized
    FROM format_patterns
),

parsed AS (
    SELECT
        attribute_id,
        raw_value,
        -- As a WHERE, this would be pushed down to every cell.
        row_count * indicator(NOT is_blank(normalized)) AS row_count,
        parse_number(normalized) IS NOT NULL OR parse_day(normalized) IS NOT NULL AS is_standard,
        normalize_decimal_point(normalized) AS with_point,
        normalize_decimal_comma(normalized) AS with_comma,
        normalize_day_first(normalized) AS day_first,
        normalize_month_first(normalized) AS month_first
    FROM trimmed
)

SELECT
    attribute_id,
    sum(row_count) AS filled,
    sum(row_count * indicator(is_standard)) AS standard,
    sum(row_count * indicator(with_point IS NOT NULL)) AS by_point,
    sum(row_count * indicator(with_comma IS NOT NULL)) AS by_comma,
    sum(row_count * indicator(day_first IS NOT NULL)) AS by_dmy,
    sum(row_count * indicator(month_first IS NOT NULL)) AS by_mdy,
    min(raw_value) FILTER (WHERE with_point <> with_comma OR day_first <> month_first) AS ambiguous_value
FROM parsed
GROUP BY attribute_id
HAVING sum(row_count) > 0
