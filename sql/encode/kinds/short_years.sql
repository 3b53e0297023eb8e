-- The columns whose two-digit years span 68 and 69, as dates of birth do, so that 1969 to 2068 would split them. Their
-- `first_year` is the one after the longest gap, or 0 if there is no such gap.
-- One row per such attribute.
-- Reads: format_patterns.
WITH years AS (
    SELECT DISTINCT
        attribute_id,
        cast(regexp_sub(normalized, build_short_year_pattern('[0-9]{2}') || '.*', '#2') AS INTEGER) AS short_year
    FROM (SELECT attribute_id, to_lowercase(trim_whitespace(raw_value)) AS normalized FROM format_patterns) AS s
    WHERE regexp_matches(normalized, build_short_year_pattern('[0-9]{2}'))
),

gaps AS (
    SELECT
        *,
        short_year - coalesce(
            lag(short_year) OVER (PARTITION BY attribute_id ORDER BY short_year),
            max(short_year) OVER (PARTITION BY attribute_id) - 100
        ) AS gap
    FROM years
)

SELECT
    attribute_id,
    CASE WHEN max(gap) <= 2 THEN 0 ELSE 1900 + max(gap * 100 + short_year) % 100 END AS first_year
FROM gaps
GROUP BY attribute_id
HAVING bool_or(short_year >= 69 AND short_year - gap < 69 AND gap <= 10)
