-- The error for a column that only `awps fit` can parse, or for the number of columns, or NULL.
-- One row per input column, and one more.
-- Reads: profiled_columns, raw_value_counts.
SELECT
    'column "' || attribute || '" holds ' || localized_type
    || 's in a local format, which awps_fit does not read: convert it with '
    || CASE WHEN localized_type = 'date' THEN 'strptime' ELSE 'replace and a cast' END
    || ', or name it in exclude or categorical' AS error_message
FROM profiled_columns
UNION ALL
SELECT
    'column "' || c.attribute || '" holds arrays of numbers, which awps_fit does not read: select each element as a'
    || ' column, or name it in exclude, or in text to read it as tags' AS error_message
FROM profiled_columns AS c
INNER JOIN raw_value_counts AS s ON c.attribute_id = s.attribute_id
WHERE c.is_numeric_list AND NOT c.is_text AND NOT c.is_categorical AND s.raw_value <> ''
GROUP BY c.attribute
HAVING count(DISTINCT get_list_length(split_text(s.raw_value, ','))) = 1 AND bool_and(s.raw_value <> '[]')
UNION ALL
SELECT
    CASE
        WHEN count(*) = 0 THEN 'there is no column to learn from, besides the target'
        WHEN count(*) > $MAX_ATTRIBUTES
            THEN 'the input has ' || as_text(count(*)) || ' attributes, and the limit is ' || as_text($MAX_ATTRIBUTES)
    END AS error_message
FROM profiled_columns
