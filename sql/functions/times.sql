-- Dates, times of day, durations, and the parts of a date.
-- The linter takes a lone parameter for a type.
-- noqa: disable=CP05,CP02

CREATE MACRO extract_number(text, pattern) AS coalesce(cast(regexp_group(text, pattern) AS DOUBLE), 0);

-- An ISO date, perhaps with a time, am or pm, and an offset. Each engine's cast accepts other texts, and drops parts
-- of some, so none is given anything else. East of UTC, the last day of 9999 is formatted in the year 10000.
CREATE MACRO is_iso_timestamp(normalized) AS regexp_matches(
    normalized,
    '^([0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])|10000-01-01)'
    || '([ t]([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?( ?[ap]m)?'
    || '( ?(z|utc|gmt|[+]0000 utc|[-+](0[0-9]|1[0-5])([0-5][0-9]|(:[0-5][0-9]){0,2})))?)?$'
);

-- Such as 13:30 am.
CREATE MACRO has_invalid_meridiem(normalized) AS regexp_matches(
    normalized, '(^|[^0-9:])((1[3-9]|[2-9][0-9]|[0-9]{3,}):[0-9:.]+ ?am|(0?0|2[4-9]|[3-9][0-9]|[0-9]{3,}):[0-9:.]+ ?pm)'
);

CREATE MACRO parse_offset_seconds(normalized) AS (1 - 2 * indicator(regexp_matches(normalized, ':.*-'))) * (
    3600 * extract_number(normalized, ':.*[-+](..)') + 60 * extract_number(normalized, ':.*[-+]..:?(..)')
    + extract_number(normalized, ':.*[-+]..:..:(..)')
);

CREATE MACRO parse_meridiem_seconds(normalized) AS 43200 * (
    indicator(regexp_matches(normalized, '[ t](0?[1-9]|1[01]):[0-9:.]+ ?pm'))
    - indicator(regexp_matches(normalized, '[ t]12:[0-9:.]+ ?am'))
);

-- Days since 1970, or NULL. A time with no offset counts as it is written, and one with an offset in UTC.
-- The infinities are the ends of the range. West of UTC, the first day of the year 1 is formatted in 1 BC.
CREATE MACRO parse_day(normalized) AS CASE
    WHEN NOT is_iso_timestamp(normalized)
        THEN CASE
            WHEN normalized = 'infinity' THEN 2932898.0
            WHEN regexp_matches(normalized, '^-infinity$|^0001-12-31 .*bc') THEN -719162.0
        END
    WHEN left(normalized, 4) = '0000' THEN NULL
    WHEN regexp_matches(normalized, '^[^:]*(:..(:..([.][0-9]{1,6})?(z|[+]00(:00)?)?)?)?$')
        THEN parse_utc_seconds(normalized) / 86400
    WHEN NOT has_invalid_meridiem(normalized)
        THEN (
            parse_utc_seconds(regexp_group(normalized, '^([^:]*:[0-9:]+(?:[.][0-9]{1,6})?)'))
            + (parse_meridiem_seconds(normalized) - parse_offset_seconds(normalized))
        ) / 86400
END;

CREATE MACRO as_day(cell) AS CASE
    WHEN get_type_time_style(cell) IS NULL THEN parse_day(lower(trim_whitespace(as_text(cell))))
    WHEN cell IS NOT NULL THEN clamp(get_typed_seconds(cell) / 86400, -719162.0, 2932898.0)
END;

-- The time style of a date's text: `zoned` with an offset, `local` with a time alone, or else `date`.
CREATE MACRO parse_time_style(normalized) AS CASE
    WHEN regexp_matches(normalized, '^[0-9]{4,5}-[^:]*:.*[-+zug]') THEN 'zoned'
    WHEN regexp_matches(normalized, '^[0-9]{4,5}-[^:]*:') THEN 'local'
    WHEN regexp_matches(normalized, '^[0-9]{4}-[0-9]+-[0-9]+$') THEN 'date'
END;

-- Training's style may also be `mixed`: dates and local times. An offset that is written out is always applied.
CREATE MACRO is_time_style_mismatch(style, training_style) AS strpos(
    CASE training_style
        WHEN 'zoned' THEN 'zoned instant'
        WHEN 'local' THEN 'zoned local'
        WHEN 'date' THEN 'zoned local date'
        WHEN 'mixed' THEN 'zoned local date'
    END,
    style
) = 0;

CREATE MACRO raise_time_style_error(attribute, training_style, raw_value) AS raise_input_error(
    'column "' || attribute || '" has the value "' || left(raw_value, 80) || '", but in training it had '
    || CASE training_style
        WHEN 'zoned' THEN 'timestamps with a time zone: give each value its time and its zone or offset'
        WHEN 'local' THEN 'a time of day and no time zone: give each value its local time, in a type with no zone'
        ELSE 'no time zone: give each value as a local date or time, in a type with no zone'
    END
);

-- The hour of the first time in a text, from 0 to 23 if it ends in am or pm.
CREATE MACRO parse_clock_hour(normalized) AS CASE
    WHEN regexp_matches(normalized, '[ap]m$')
        THEN
            cast(extract_number(normalized, '([0-9]+):') AS BIGINT) % 12
            + 12 * indicator(regexp_matches(normalized, 'pm$'))
    ELSE cast(extract_number(normalized, '([0-9]+):') AS BIGINT)
END;

-- 8:30, 8:30:15 pm, 2 days 08:30:00, and intervals as the three engines and pandas format them.
CREATE MACRO is_time(normalized) AS normalized <> '' AND NOT has_invalid_meridiem(normalized) AND regexp_matches(
    normalized,
    '^(-?[0-9]{1,9} (year|mon|month|day)s?,? ?)*([-+]?[0-9]{1,9}(:[0-5][0-9]){1,2}([.][0-9]{1,9})?( ?[ap]m)?)?$'
    || '|^interval ''-?[0-9]{1,9}('' day| [0-9]{2}(:[0-9]{2}){2}([.][0-9]+)?'' day to second)$'
);

-- Seconds since midnight, or of a duration. A month has 30 days, and a year 365.25.
CREATE MACRO parse_seconds(normalized) AS CASE
    WHEN is_time(normalized)
        THEN
            31557600 * extract_number(normalized, '(-?[0-9]+) year')
            + 2592000 * extract_number(normalized, '(-?[0-9]+) mon')
            + 86400 * extract_number(normalized, '(-?[0-9]+)''? (?:day|[0-9]+:)')
            + (1 - 2 * indicator(regexp_matches(normalized, '-[0-9]+:|''-'))) * (
                3600 * parse_clock_hour(normalized) + 60 * extract_number(normalized, '[0-9]:([0-9]{2})')
                + extract_number(normalized, ':[0-9]{2}:([0-9.]+)')
            )
END;

CREATE MACRO pad_two_digits(n) AS right('0' || as_text(cast(n AS BIGINT)), 2);

CREATE MACRO format_seconds(seconds) AS CASE WHEN seconds < 0 THEN '-' ELSE '' END
|| as_text(cast(floor(least(abs(seconds), 1e15) / 3600) AS BIGINT))
|| ':' || pad_two_digits(floor(60 * fractional_part(abs(seconds) / 3600 + 1e-9)))
|| ':' || pad_two_digits(floor(60 * fractional_part(abs(seconds) / 60 + 1e-9)));

-- These take days since 1970. A day's fraction is not exact, so an hour starts a moment early.
CREATE MACRO get_hour(days) AS cast((cast(floor(days * 24 + 1e-7) AS BIGINT) + 24000000000) % 24 AS INTEGER);

-- 1970 began on a Thursday.
CREATE MACRO get_weekday(days) AS get_element(
    split_text('Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday', ','),
    (cast(floor(days) AS BIGINT) + 7000000003) % 7 + 1
);

CREATE MACRO to_date_value(days) AS cast('1970-01-01' AS DATE) + cast(floor(days) AS INTEGER);

CREATE MACRO get_day_of_month(days) AS cast(extract(DAY FROM to_date_value(days)) AS INTEGER);

CREATE MACRO get_month(days) AS get_element(
    split_text('January,February,March,April,May,June,July,August,September,October,November,December', ','),
    cast(extract(MONTH FROM to_date_value(days)) AS INTEGER)
);

-- Of a cell of any type.
CREATE MACRO has_time_zone(cell) AS coalesce(
    get_type_time_style(cell), parse_time_style(lower(trim_whitespace(as_text(cell))))
) IN ('zoned', 'instant');
