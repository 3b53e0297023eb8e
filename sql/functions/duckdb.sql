-- The functions that differ between engines. To run a stage by hand in DuckDB, `.read` this file,
-- then shared.sql, times.sql and local_formats.sql.
-- The linter takes a lone parameter for a type.
-- noqa: disable=CP05,CP02

CREATE MACRO popcount(word) AS cast(bit_count(word) AS SMALLINT);

CREATE MACRO as_text(x) AS cast(x AS VARCHAR) COLLATE C;

CREATE MACRO in_byte_order(text) AS text;

CREATE MACRO to_lowercase(text) AS lower(text);

CREATE MACRO normalize_nfc(text) AS nfc_normalize(text);

-- Strips spaces, tabs, line ends and no-break spaces (160).
CREATE MACRO trim_whitespace(text) AS trim(text, url_decode('%20%09%0A%0D%C2%A0'));

-- Replaces a match by its first group.
CREATE MACRO regexp_keep_group(text, pattern) AS regexp_replace(text, pattern, '\1');

-- A cell whose type is a number. NaN is missing, and adding 0 turns -0 into 0.
CREATE MACRO cast_number(cell) AS nullif(try_cast(cell AS DOUBLE) + 0, 'nan');

-- The number that a text represents, or NULL. A cast alone would also take 1_000 and +-1.
CREATE MACRO parse_number(text) AS CASE
    WHEN NOT contains(text, '_') AND NOT contains(text, '+-') THEN cast_number(replace(text, chr(160), ' '))
END;

-- A cell of any type. A FLOAT is parsed from its text: its 0.1 is not the DOUBLE that it casts to.
CREATE MACRO as_number(cell) AS CASE
    WHEN typeof(cell) IN ('DOUBLE', 'BIGINT', 'INTEGER') THEN cast_number(cell) ELSE parse_number(cast(cell AS VARCHAR))
END;

-- Seconds since 1970 of an ISO date or timestamp in UTC, or NULL if its month has no such day.
CREATE MACRO parse_utc_seconds(iso_text) AS epoch(try_cast(upper(iso_text) AS TIMESTAMP));

-- `date`, `local` or `instant` (a type with a time zone) if a cell's type settles its time style, or else NULL.
CREATE MACRO get_type_time_style(cell) AS CASE
    WHEN typeof(cell) = 'DATE' THEN 'date'
    WHEN typeof(cell) = 'TIMESTAMP' THEN 'local'
    WHEN typeof(cell) = 'TIMESTAMP WITH TIME ZONE' THEN 'instant'
END;

-- Seconds since 1970 of a cell that has such a type. Under disable_timestamptz_casts, a direct cast fails to bind
-- even in a branch that is not taken. An infinity has no epoch, and so is clamped first.
CREATE MACRO get_typed_seconds(cell) AS CASE
    WHEN typeof(cell) = 'TIMESTAMP WITH TIME ZONE'
        THEN epoch(least(
            greatest(try_cast(cast(cell AS VARIANT) AS TIMESTAMPTZ), cast('0001-01-01 00:00:00+00' AS TIMESTAMPTZ)),
            cast('10000-01-02 00:00:00+00' AS TIMESTAMPTZ)
        ))
    ELSE epoch(least(
        greatest(try_cast(cast(cell AS VARIANT) AS TIMESTAMP), cast('0001-01-01' AS TIMESTAMP)),
        cast('10000-01-02' AS TIMESTAMP)
    ))
END;

-- Stops the query. Typed as an integer, for use in a CASE.
CREATE MACRO raise_input_error(message) AS cast(error('awps: ' || message) AS INTEGER);

-- An aggregate: the values as a list, ordered by `sort_key`.
CREATE MACRO aggregate_array(x, sort_key) AS list(x ORDER BY sort_key);

-- Indexes count from 1.
CREATE MACRO get_element(items, element_index) AS list_extract(items, element_index);

-- Days since 1970 as a time, to the minute.
CREATE MACRO format_day(days) AS strftime(make_timestamp(try_cast(days * 86400000000 AS BIGINT)), '%Y-%m-%d %H:%M');

-- The first group of the first match, or NULL.
CREATE MACRO regexp_group(text, pattern) AS nullif(regexp_extract(text, pattern, 1), '');

-- Replaces every match. In the replacement, #1 is the first group.
CREATE MACRO regexp_sub(text, pattern, replacement) AS regexp_replace(
    text, pattern, replace(replacement, '#', chr(92)), 'g'
);

CREATE MACRO split_text(text, delimiter) AS string_split(text, delimiter);

CREATE MACRO get_list_length(items) AS len(items);

-- As a whole item of a select list: repeats the row, with the numbers from 1 to n, which is at least 1.
CREATE MACRO generate_indexes(n) AS unnest(generate_series(1, n));

CREATE MACRO is_text(cell) AS typeof(cell) = 'VARCHAR' OR starts_with(typeof(cell), 'ENUM');

-- In a pattern, #00e9 is that code point.
CREATE MACRO escape_code_points(pattern) AS regexp_replace(pattern, '#(....)', '\\x{\1}', 'g');

-- Of an array of numbers, whose indexes count from 1. A file's cell is the text of one.
CREATE MACRO get_array_length(cell) AS CASE
    WHEN is_text(cell) THEN len(try_cast(cell AS DOUBLE[])) ELSE len(cell)
END;

CREATE MACRO get_array_element(cell, element_index) AS CASE
    WHEN is_text(cell) THEN list_extract(try_cast(cell AS DOUBLE[]), element_index)
    ELSE try_cast(list_extract(cell, element_index) AS DOUBLE)
END;

-- `date`, `local` or `zoned` for a cell of a date or timestamp type.
CREATE MACRO get_time_type(cell) AS CASE
    WHEN typeof(cell) = 'DATE' THEN 'date'
    WHEN typeof(cell) = 'TIMESTAMP WITH TIME ZONE' THEN 'zoned'
    WHEN typeof(cell) LIKE 'TIMESTAMP%' THEN 'local'
END;

-- Seconds since 1970 of a cell of such a type, whatever the session's time zone. NULL for an infinity.
CREATE MACRO get_local_seconds(cell) AS epoch(cell);

CREATE MACRO get_zoned_seconds(cell) AS epoch(cell);
