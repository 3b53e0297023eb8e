-- Each column's kind, inferred once from all training rows. `parsed_type` is how its text is parsed. Numbers in a
-- categorical column are not binned. They are still parsed as numbers, so that 1 matches 1.0, unless they are texts
-- such as 3.1 and 3.10. `columns` may override a `kind` or an `exclusion_reason`. An unnamed column is the row index of
-- pandas or R. `unparsable_value` is an unparsable value in a column of numbers or dates.
-- One row per attribute.
-- Reads: columns, parsed, uninformative. Parameters: bins_numbers, total_row_count.
WITH profiles AS (
    SELECT
        p.attribute_id,
        count(*) AS raw_value_count,
        sum(row_count) AS nonblank_rows,
        coalesce(sum(row_count) FILTER (WHERE number IS NOT NULL), 0) AS numbers,
        coalesce(sum(row_count) FILTER (WHERE day IS NOT NULL), 0) AS days,
        coalesce(sum(row_count) FILTER (WHERE seconds IS NOT NULL), 0) AS times,
        coalesce(sum(row_count) FILTER (WHERE boolean_value IS NOT NULL), 0) AS booleans,
        count(coalesce(number, day)) AS parsed_count,
        -- A leading zero, or more digits than a double holds, marks a code.
        bool_or(CASE WHEN number = floor(number) THEN regexp_matches(normalized, '^0[0-9]+$') ELSE FALSE END) OR (
            bool_or(CASE WHEN length(raw_value) > 15 THEN regexp_matches(raw_value, '^[0-9]+$') ELSE FALSE END)
            AND bool_and(number = floor(number))
        ) AS has_codes,
        bool_and(coalesce(number = floor(number), FALSE)) AS is_integer,
        -- Booleans are one matching pair of tokens: a column of f, n and y holds letters.
        min(normalized) FILTER (WHERE boolean_value IS NOT NULL) AS first_boolean,
        max(normalized) FILTER (WHERE boolean_value IS NOT NULL) AS last_boolean,
        count(DISTINCT CASE WHEN boolean_value IS NOT NULL THEN normalized END) AS distinct_booleans,
        bool_or(
            CASE
                WHEN c.may_hold_text AND (c.is_categorical OR c.is_enum)
                    THEN NOT regexp_matches(cased_text, '^-?[0-9]+$')
                ELSE FALSE
            END
        ) AS has_text_codes,
        -- "infinity" is both a number and a date.
        CASE WHEN count(number) = count(*) THEN min(number) ELSE min(coalesce(day, seconds)) END AS minimum,
        CASE WHEN count(number) = count(*) THEN max(number) ELSE max(coalesce(day, seconds)) END AS maximum,
        min(raw_value) FILTER (WHERE number IS NULL AND day IS NULL) AS unparsable_value,
        max(length(raw_value)) AS longest
    FROM parsed AS p
    INNER JOIN columns AS c ON p.attribute_id = c.attribute_id
    WHERE NOT is_blank
    GROUP BY p.attribute_id
),

interpreted AS (
    SELECT
        c.attribute_id,
        c.attribute,
        c.is_categorical,
        c.is_categorical OR (c.is_enum AND coalesce(p.numbers = p.nonblank_rows, FALSE)) AS is_unordered,
        c.is_included,
        c.kind,
        c.exclusion_reason,
        u.attribute_id IS NOT NULL AND NOT c.is_included AND NOT c.is_categorical AS is_uninformative,
        regexp_matches(c.attribute, '(^|[^A-Za-z])([iI][dD]|key|uuid)$|[a-z]I[dD]$') AS is_named_id,
        regexp_matches(c.attribute, '^(Unnamed: 0([.][0-9]+)?|__index_level_[0-9]+__|[.][.][.]1|_c0|column0+)$')
        AND sum(indicator(regexp_matches(c.attribute, '^(_c|column)[0-9]+$'))) OVER () <= 1 AS is_row_index,
        p.raw_value_count,
        p.nonblank_rows,
        p.is_integer,
        p.minimum,
        p.maximum,
        p.longest,
        CASE
            -- The levels of an ordered categorical have been replaced by their indexes.
            WHEN p.numbers = p.nonblank_rows AND c.kind = 'category' THEN 'number'
            WHEN p.numbers = p.nonblank_rows AND NOT p.has_codes AND NOT p.has_text_codes THEN 'number'
            WHEN p.days = p.nonblank_rows THEN 'date'
            WHEN p.times = p.nonblank_rows AND NOT c.is_categorical THEN 'time'
            WHEN
                p.booleans = p.nonblank_rows AND p.distinct_booleans <= 2
                AND p.first_boolean || '/' || p.last_boolean IN (
                    'false/true', 'f/t', 'no/yes', 'n/y', 'true/true', 'false/false', 'yes/yes', 'no/no'
                )
                THEN 'boolean'
            ELSE 'text'
        END AS parsed_type,
        CASE
            WHEN
                greatest(p.numbers, p.days) >= 0.9 * p.nonblank_rows AND p.parsed_count >= 6
                AND NOT p.has_codes AND NOT c.is_categorical AND NOT c.is_enum AND c.exclusion_reason IS NULL
                THEN p.unparsable_value
        END AS unparsable_value
    FROM columns AS c
    LEFT JOIN profiles AS p ON c.attribute_id = p.attribute_id
    LEFT JOIN uninformative AS u ON c.attribute_id = u.attribute_id
),

evaluated AS (
    SELECT
        *,
        coalesce(
            NOT is_included AND NOT is_categorical AND nonblank_rows >= 0.5 * $total_row_count
            AND nonblank_rows >= CASE WHEN is_named_id THEN 3 ELSE 10 END
            AND CASE parsed_type
                WHEN 'text' THEN raw_value_count >= 0.98 * nonblank_rows AND (unparsable_value IS NULL OR is_named_id)
                WHEN 'number'
                    THEN
                        raw_value_count = nonblank_rows AND is_integer
                        AND (is_named_id OR maximum - minimum < 2 * nonblank_rows)
            END,
            FALSE
        ) AS identifies_rows
    FROM interpreted
)

SELECT
    attribute_id,
    attribute,
    coalesce(kind, CASE WHEN parsed_type = 'text' OR is_unordered THEN 'category' ELSE parsed_type END) AS kind,
    parsed_type,
    parsed_type IN ('number', 'date', 'time') AND NOT is_unordered AND $bins_numbers AS is_binned,
    CASE WHEN parsed_type IN ('number', 'date', 'time') THEN minimum END AS minimum,
    CASE WHEN parsed_type IN ('number', 'date', 'time') THEN maximum END AS maximum,
    coalesce(raw_value_count, 0) AS raw_value_count,
    coalesce(longest, 0) AS longest,
    CASE WHEN NOT identifies_rows THEN unparsable_value END AS unparsable_value,
    -- A table's only column is kept, whatever its profile.
    coalesce(exclusion_reason, CASE
        WHEN count(*) OVER () = 1 THEN NULL
        WHEN is_row_index AND NOT is_included AND NOT is_categorical THEN 'it is an unnamed row index'
        WHEN identifies_rows THEN 'it only identifies rows'
        WHEN is_uninformative THEN 'its many values say nothing about the label'
    END) AS exclusion_reason
FROM evaluated
