-- Numbers and dates as people write them in different countries. Each `normalize_` function gives the standard
-- format, or NULL.
-- The linter takes a lone parameter for a type.
-- noqa: disable=CP05,CP02

-- No currency sign, one kind of minus, one kind of space between digits, and a percentage as an exponent.
-- The characters to translate end with a no-break space and a narrow one.
CREATE MACRO strip_number_symbols(normalized) AS regexp_sub(
    regexp_sub(
        regexp_sub(translate(normalized, '−’''  ', '-    '), ' ?[$€£¥₹] ?', ''),
        '^[(](.*)[)]$|^([0-9., ]+)-$', '-#1#2'
    ),
    ' ?%$', 'e-2'
);

CREATE MACRO normalize_decimal_point(normalized) AS translate(regexp_group(
    strip_number_symbols(normalized),
    '^([-+]?(([1-9][0-9]{0,2}(,[0-9]{2})*([, ][0-9]{3})+|[0-9]+)([.][0-9]*)?|[.][0-9]+)(e[-+]?[0-9]+)?)$'
), ', ', '');

CREATE MACRO normalize_decimal_comma(normalized) AS translate(regexp_group(
    strip_number_symbols(normalized),
    '^([-+]?(([1-9][0-9]{0,2}([. ][0-9]{3})+|[0-9]+)(,[0-9]+)?|,[0-9]+)(e[-+]?[0-9]+)?)$'
), ',. ', '.');

-- For a column that gave no evidence of its decimal separator.
CREATE MACRO normalize_unknown_separator(normalized) AS CASE
    WHEN NOT regexp_matches(normalized, '^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$')
        THEN normalize_decimal_point(normalized)
END;

-- No weekday, no "st" or "th", no time, and one space between the parts. Each month's name has three letters.
CREATE MACRO strip_date_symbols(normalized) AS trim(regexp_sub(
    regexp_sub(
        normalized,
        '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|([0-9])(?:st|nd|rd|th)'
        || '|[ ,]([01]?[0-9]|2[0-3])(?::[0-5][0-9]){1,2}(?: ?[ap]m)?$'
        || '|(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|o?ber)?',
        '#1#3'
    ),
    '[-/., ]+', ' '
));

CREATE MACRO replace_month_name(input_text) AS replace(replace(replace(replace(replace(replace(
    replace(replace(replace(replace(replace(replace(
        input_text, 'jan', '1'
    ), 'feb', '2'), 'mar', '3'), 'apr', '4'), 'may', '5'), 'jun', '6'),
    'jul', '7'
), 'aug', '8'), 'sep', '9'), 'oct', '10'), 'nov', '11'), 'dec', '12');

-- A month's name goes after its day. A month alone is its first day.
CREATE MACRO reorder_named_month(stripped) AS regexp_sub(
    regexp_sub(stripped, '^([a-z]{3}) ([0-9]{1,2}) ([0-9]{4})$', '#2 #1 #3'), '^([a-z]{3} [0-9]{4})$', '1 #1'
);

-- The start and the end of a date that has a year of two digits between them.
CREATE MACRO build_short_year_pattern(years) AS '^((?:[a-z]+,? )?[0-9]{1,2}[-/. ][0-9a-z]+[-/. ])('
|| years || ')($|[ ,])';

CREATE MACRO prefix_century(normalized, years, century) AS regexp_sub(
    normalized, build_short_year_pattern(years), '#1' || century || '#2#3'
);

-- Unless training gave it a century, a year of two digits lies between 1969 and 2068.
CREATE MACRO add_century(stripped) AS regexp_sub(
    regexp_sub(stripped, '^([0-9]{1,2} [0-9a-z]{1,3}) (69|[7-9][0-9])$', '#1 19#2'),
    '^([0-9]{1,2} [0-9a-z]{1,3}) ([0-9]{2})$', '#1 20#2'
);

-- Year, month and day, from any order but the month's number first.
CREATE MACRO parse_year_first(stripped) AS regexp_sub(
    regexp_sub(add_century(reorder_named_month(stripped)), '^([0-9]{1,2}) ([0-9a-z]{1,3}) ([0-9]{4})$', '#3 #2 #1'),
    '^((?:19|20)[0-9]{2} [0-9]{2})$', '#1 1'
);

CREATE MACRO format_iso_date(stripped) AS regexp_group(
    regexp_sub(replace(replace_month_name(parse_year_first(stripped)), ' ', '-0'), '-0([0-9]{2})', '-#1'),
    '^([0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01]))$'
);

CREATE MACRO format_iso_time(normalized) AS CASE
    WHEN NOT regexp_matches(normalized, ':') THEN ''
    WHEN NOT has_invalid_meridiem(normalized)
        THEN
            ' ' || pad_two_digits(parse_clock_hour(normalized))
            || left(regexp_group(normalized, '(:[0-9:]+)') || ':00', 6)
END;

-- Numbers with spaces between them are no date, and nor is one with a single point.
CREATE MACRO normalize_day_first(normalized) AS CASE
    WHEN regexp_matches(normalized, '[a-z]{3}|[0-9][-/]|[.].*[.]') AND length(normalized) BETWEEN 6 AND 45
        THEN format_iso_date(strip_date_symbols(normalized)) || format_iso_time(normalized)
END;

-- No one writes the month first with dots.
CREATE MACRO normalize_month_first(normalized) AS normalize_day_first(
    regexp_sub(normalized, '^([0-9]{1,2})([-/])([0-9]{1,2})([-/])', '#3#2#1#4')
);

-- For a column that gave no evidence of whether its day or its month comes first.
CREATE MACRO normalize_unknown_order(normalized) AS CASE
    WHEN NOT regexp_matches(normalized, '^[0-9]{1,2}[-/][0-9]{1,2}[-/]') THEN normalize_day_first(normalized)
END;
