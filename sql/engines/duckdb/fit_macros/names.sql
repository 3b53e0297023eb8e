-- The input's columns, even if it has no rows. `column_index` counts from the row number that comes before them.
-- One row per column.
-- Parameters: input.
WITH described AS (
    SELECT unnest(names) AS name, unnest(types) AS type, unnest(range(len(names))) + 2 AS column_index
    FROM (
        SELECT [unpack(alias(COLUMNS(*)))] AS names, [unpack(typeof(COLUMNS(*)))] AS types
        FROM (SELECT first(COLUMNS(*)) FROM (SELECT * EXCLUDE (awps_row_id) FROM $input LIMIT 0))
    )
)

SELECT
    name,
    lower(trim(name)) AS folded_name,
    column_index,
    NOT regexp_full_match(type, '\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*\)|BOOLEAN|DATE|TIME[\w ]*') AS may_hold_text,
    regexp_full_match(type, 'ENUM\((?s:.*)\)') AS is_enum,
    type = 'TIMESTAMP WITH TIME ZONE' AS has_time_zone,
    ends_with(type, ']') AS is_list,
    regexp_full_match(type, '(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*\))\[[0-9]*\]') AS is_numeric_list
FROM described
