-- Spark's versions of the functions in duckdb.sql. The compiler inlines them.

CREATE MACRO popcount(word) AS bit_count(cast(word AS BIGINT));

-- An instant is formatted in UTC, whatever the session's time zone. Only to_json takes both a zone and any type.
CREATE MACRO as_text(x) AS CASE
    WHEN typeof(x) = 'timestamp'
        THEN nullif(regexp_extract(
            to_json(array(x), map('timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')),
            '"(.*?)[.]?0*"', 1
        ), '') || '+00'
    ELSE cast(x AS STRING)
END;

CREATE MACRO in_byte_order(input_text) AS input_text;

-- As on the other engines, a letter has one lower-case form, whatever follows it.
CREATE MACRO to_lowercase(input_text) AS lower(replace(replace(input_text, 'İ', 'i'), 'Σ', 'σ'));

-- Spark has no function for Unicode forms.
CREATE MACRO normalize_nfc(input_text) AS input_text;

CREATE MACRO trim_whitespace(input_text) AS btrim(input_text, ' ' || chr(9) || chr(10) || chr(13) || chr(160));

CREATE MACRO regexp_keep_group(input_text, pattern) AS regexp_replace(input_text, pattern, '$1');

-- Adding 0 turns -0 into 0.
CREATE MACRO cast_number(cell) AS nullif(try_cast(cell AS DOUBLE) + 0.0, cast('NaN' AS DOUBLE));

-- A cast alone would also take 1d and 0x1p3.
CREATE MACRO parse_number(input_text) AS CASE
    WHEN trim_whitespace(input_text) RLIKE '(?i)^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$'
        THEN cast_number(trim_whitespace(input_text))
END;

CREATE MACRO as_number(cell) AS parse_number(cast(cell AS STRING));

-- A time with no offset is marked as UTC, whatever the session's time zone. An offset must follow seconds.
CREATE MACRO parse_utc_seconds(iso_text) AS unix_micros(try_cast(
    upper(iso_text) || CASE WHEN iso_text RLIKE '[+z]' THEN '' WHEN iso_text RLIKE ':.*:' THEN 'Z'
        WHEN iso_text RLIKE ':' THEN ':00Z' ELSE ' 00:00:00Z' END AS TIMESTAMP_LTZ
)) / 1e6;

-- The other types are read through their text.
CREATE MACRO get_type_time_style(cell) AS CASE WHEN typeof(cell) = 'timestamp' THEN 'instant' END;

CREATE MACRO get_typed_seconds(cell) AS unix_micros(try_cast(as_text(cell) AS TIMESTAMP_LTZ)) / 1e6;

CREATE MACRO raise_input_error(message) AS cast(raise_error('awps: ' || message) AS INTEGER);

-- An aggregate: the values as a list, ordered by `sort_key`.
CREATE MACRO aggregate_array(x, sort_key) AS array_sort(
    collect_list(named_struct('sort_key', sort_key, 'entry', x))
).entry;

-- Indexes count from 1.
CREATE MACRO get_element(items, element_index) AS element_at(items, cast(element_index AS INT));

-- Days since 1970 as a time, to the minute.
CREATE MACRO format_day(days) AS left(as_text(timestamp_seconds(clamp(days, -1e6, 2e6) * 86400)), 16);

CREATE MACRO regexp_group(input_text, pattern) AS nullif(regexp_extract(input_text, pattern, 1), '');

CREATE MACRO regexp_sub(input_text, pattern, replacement) AS regexp_replace(
    input_text, pattern, replace(replacement, '#', '$')
);

CREATE MACRO split_text(input_text, delimiter) AS split(input_text, delimiter);

CREATE MACRO get_list_length(items) AS size(items);

CREATE MACRO generate_indexes(n) AS explode(sequence(1, n));

CREATE MACRO is_text(cell) AS startswith(typeof(cell), 'string');

CREATE MACRO escape_code_points(pattern) AS replace(pattern, '#', chr(92) || 'u');

CREATE MACRO get_array_length(cell) AS array_size(cell);

CREATE MACRO get_array_element(cell, element_index) AS cast(get(cell, element_index - 1) AS DOUBLE);

CREATE MACRO get_time_type(cell) AS CASE typeof(cell)
    WHEN 'date' THEN 'date' WHEN 'timestamp_ntz' THEN 'local' WHEN 'timestamp' THEN 'zoned'
END;

-- timestampdiff would read the cell in the session's time zone.
CREATE MACRO get_local_seconds(cell) AS cast(
    cast(cast(cell AS TIMESTAMP_NTZ) - cast('1970-01-01' AS TIMESTAMP_NTZ) AS DECIMAL(20, 6)) AS DOUBLE
);

CREATE MACRO get_zoned_seconds(cell) AS unix_micros(cell) / 1e6;
