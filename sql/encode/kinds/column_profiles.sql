-- Profiles the text columns: whether one may hold numbers or dates, whether all are in standard format, and whether it
-- is free `text` or a list of `tags`. Free text has about three tokens or more, and seldom repeats. In a script with no
-- spaces, three characters count as a token.
-- One row per column that is not all blank.
-- Reads: format_patterns.
WITH trimmed AS (
    SELECT attribute_id, row_count, to_lowercase(trim_whitespace(raw_value)) AS normalized FROM format_patterns
),

measured AS (
    SELECT
        attribute_id,
        row_count * indicator(NOT is_blank(normalized)) AS row_count,
        indicator(parse_number(normalized) IS NOT NULL OR parse_day(normalized) IS NOT NULL OR is_time(normalized))
            AS is_standard,
        indicator(length(normalized) <= 45 AND NOT regexp_matches(
            normalized, escape_code_points('([#00c0-#1ffc#3041-#d7a3].*){4}')
        ) AND regexp_matches(
            normalized,
            '^[^a-z]*[0-9][^a-df-z]*([ap]m)?$|^((mon|tue|wed|thu|fri|sat|sun)[a-z]*)?[^a-z]*(st|nd|rd|th)?[^a-z]*'
            || '((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)?[^a-z]*[0-9](st|nd|rd|th)?[^a-z]*([ap]m)?$'
        )) AS is_number_like,
        length(normalized) - length(replace(normalized, ' ', '')) + 1
        + (length(normalized) - length(regexp_sub(normalized, build_unspaced_pattern(), '')) + 1) // 3 AS tokens,
        length(normalized) - length(translate(normalized, ',;|', '')) + 1 AS elements
    FROM trimmed
),

profiles AS (
    SELECT
        attribute_id,
        count(*) AS raw_value_count,
        sum(row_count) AS nonblank_rows,
        sum(row_count * is_standard) AS standard_rows,
        sum(row_count * greatest(is_standard, is_number_like)) AS number_like_rows,
        sum(row_count * least(tokens, 10)) AS tokens,
        sum(row_count * indicator(elements > 1 AND tokens <= 2 * elements)) AS list_rows,
        sum(row_count * indicator(tokens > 2 * elements + 1)) AS sentence_rows,
        max(elements) > min(elements) AS has_varying_length
    FROM measured
    WHERE row_count > 0
    GROUP BY attribute_id
)

SELECT
    attribute_id,
    number_like_rows >= 0.9 * nonblank_rows AS is_number_like,
    standard_rows = nonblank_rows AS is_standard,
    CASE
        WHEN raw_value_count < 20 OR number_like_rows >= 0.5 * nonblank_rows THEN NULL
        WHEN list_rows >= 0.4 * nonblank_rows AND sentence_rows <= 0.1 * nonblank_rows AND has_varying_length
            THEN 'tags'
        WHEN tokens >= 2.5 * nonblank_rows AND raw_value_count >= least(0.2 * nonblank_rows, 1000) THEN 'text'
    END AS kind
FROM profiles
