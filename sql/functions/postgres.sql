-- PostgreSQL's versions of the functions in duckdb.sql. The compiler inlines them.
-- The linter takes a lone parameter for a type.
-- noqa: disable=CP05,CP02

CREATE MACRO popcount(word) AS cast(bit_count(cast(word AS BIT(64))) AS INTEGER);

CREATE MACRO as_text(x) AS cast(x AS TEXT) COLLATE "C";

CREATE MACRO in_byte_order(input_text) AS input_text COLLATE "C";

-- Under "C", only ASCII letters have a case.
CREATE MACRO to_lowercase(input_text) AS lower(input_text COLLATE "default") COLLATE "C";

-- Only a UTF8 database can normalize, and only there do characters take several bytes and combine.
CREATE MACRO normalize_nfc(input_text) AS CASE
    WHEN getdatabaseencoding() = 'UTF8' THEN normalize(input_text) ELSE input_text
END;

CREATE MACRO trim_whitespace(input_text) AS btrim(input_text, ' ' || chr(9) || chr(10) || chr(13) || chr(160));

CREATE MACRO regexp_keep_group(input_text, pattern) AS regexp_replace(input_text, pattern, chr(92) || '1');

-- A cast that overflows or underflows is an error, so all but short numbers go through NUMERIC.
CREATE MACRO parse_unusual_number(normalized) AS CASE
    WHEN normalized ~ '^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$'
        THEN CASE
            WHEN normalized ~ 'e-0*[1-9][0-9]{3}|^[-+]?[0.]+e' THEN 0.0
            WHEN normalized ~ 'inf|e[+]?0*[1-9][0-9]{3}' OR length(normalized) > 10000
                THEN CASE WHEN normalized ~ '^-' THEN -1e300 ELSE 1e300 END
            WHEN abs(cast(normalized AS NUMERIC)) < cast('1e-307' AS NUMERIC) THEN 0.0
            ELSE cast(
                clamp(cast(normalized AS NUMERIC), cast('-1e300' AS NUMERIC), cast('1e300' AS NUMERIC))
                AS DOUBLE PRECISION
            )
        END
END;

CREATE MACRO parse_number(input_text) AS CASE
    WHEN input_text ~ '^-?[0-9]+([.][0-9]+)?$' AND length(input_text) < 100 THEN cast(input_text AS DOUBLE PRECISION)
    WHEN input_text ~* '[0-9]|inf' THEN parse_unusual_number(lower(trim_whitespace(input_text)))
END;

CREATE MACRO cast_number(cell) AS nullif(cast(cell AS DOUBLE PRECISION) + 0, 'NaN');

-- A cell of an integer or float type, by its fixed id, skips the patterns. The planner never folds a concat().
CREATE MACRO as_number(cell) AS CASE
    WHEN cast(pg_typeof(cell) AS INTEGER) IN (20, 21, 23, 700, 701)
        THEN float8larger(float8smaller(cast_number(nullif(concat(cell), '')), 1e300), -1e300)
    ELSE parse_number(as_text(cell))
END;

-- There is no cast that gives NULL, so the length of the month is checked first.
CREATE MACRO parse_utc_seconds(iso_text) AS CASE
    WHEN iso_text !~ (
        '^.{4}-((0?[2469]|11)-31|0?2-30)'
        || '|^(?!..(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00).{4}-0?2-29'
    ) THEN cast(extract(EPOCH FROM cast(upper(iso_text) AS TIMESTAMP)) AS DOUBLE PRECISION)
END;

-- By the types' fixed ids.
CREATE MACRO get_type_time_style(cell) AS CASE cast(pg_typeof(cell) AS INTEGER)
    WHEN 1082 THEN 'date' WHEN 1114 THEN 'local' WHEN 1184 THEN 'instant'
END;

CREATE MACRO get_typed_seconds(cell) AS CASE
    WHEN cast(pg_typeof(cell) AS INTEGER) = 1184
        THEN date_part('epoch', cast(nullif(concat(cell), '') AS TIMESTAMPTZ))
    ELSE date_part('epoch', cast(nullif(concat(cell), '') AS TIMESTAMP))
END;

-- Plain SQL cannot raise, but a failed cast quotes its text. concat() is not immutable, which keeps the planner from
-- folding it, and not volatile, which would keep parallel workers from the whole query.
CREATE MACRO raise_input_error(message) AS cast('awps: ' || message || concat('') AS INTEGER);

-- An aggregate: the values as a list, ordered by `sort_key`.
CREATE MACRO aggregate_array(x, sort_key) AS array_agg(x ORDER BY sort_key);

-- Indexes count from 1.
CREATE MACRO get_element(items, element_index) AS (items)[element_index];

-- Days since 1970 as a time, to the minute.
CREATE MACRO format_day(days) AS to_char(
    to_timestamp(clamp(days, -1e6, 1e7) * 86400) AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI'
);

CREATE MACRO regexp_group(input_text, pattern) AS nullif((regexp_match(input_text, pattern))[1], '');

CREATE MACRO regexp_sub(input_text, pattern, replacement) AS regexp_replace(
    input_text, pattern, replace(replacement, '#', chr(92)), 'g'
);

CREATE MACRO split_text(input_text, delimiter) AS string_to_array(input_text, delimiter);

CREATE MACRO get_list_length(items) AS cardinality(items);

CREATE MACRO generate_indexes(n) AS generate_series(1, n);

CREATE MACRO is_text(cell) AS cast(pg_typeof(cell) AS TEXT) IN ('text', 'character varying', 'character');

-- An escape, unlike the character, is valid in a database of any encoding.
CREATE MACRO escape_code_points(pattern) AS replace(pattern, '#', chr(92) || 'u');

CREATE MACRO get_array_length(cell) AS cardinality(cell);

CREATE MACRO get_array_element(cell, element_index) AS cast(
    (cell)[array_lower(cell, 1) + element_index - 1] AS DOUBLE PRECISION
);

CREATE MACRO get_time_type(cell) AS CASE cast(pg_typeof(cell) AS INTEGER)
    WHEN 1082 THEN 'date' WHEN 1114 THEN 'local' WHEN 1184 THEN 'zoned'
END;

CREATE MACRO get_local_seconds(cell) AS CASE WHEN isfinite(cell) THEN date_part('epoch', cell) END;

CREATE MACRO get_zoned_seconds(cell) AS get_local_seconds(cell);
