-- Validates the macro's arguments, and lists the input's attribute columns with their roles.
-- One row per attribute.
-- Parameters: default_rounds, max_rounds, names.
WITH roles AS (
    SELECT
        input_columns.folded_names,
        list_transform(cast(exclude AS VARCHAR[]), LAMBDA n: lower(trim(n))) AS excluded,
        list_transform(cast(include AS VARCHAR[]), LAMBDA n: lower(trim(n))) AS included,
        list_transform(cast(categorical AS VARCHAR[]), LAMBDA n: lower(trim(n))) AS categories,
        list_transform(cast(text AS VARCHAR[]), LAMBDA n: lower(trim(n))) AS texts,
        list_filter(
            excluded || included || categories || texts, LAMBDA n: NOT list_contains(input_columns.folded_names, n)
        ) AS unknown
    FROM (SELECT list(folded_name) AS folded_names FROM $names) AS input_columns
)

SELECT
    cast(row_number() OVER (ORDER BY n.name) AS INTEGER) AS attribute_id,
    n.name,
    n.column_index,
    n.may_hold_text,
    n.is_enum,
    n.is_list,
    n.is_numeric_list,
    n.name AS attribute,
    list_contains(r.categories, n.folded_name) AS is_categorical,
    list_contains(r.included, n.folded_name) AS is_included,
    list_contains(r.texts, n.folded_name) AS is_text,
    cast(NULL AS VARCHAR) AS kind
FROM $names AS n
CROSS JOIN roles AS r
WHERE CASE
    WHEN method IS NULL OR method NOT IN ('graded', 'paper')
        THEN error('awps: awps_fit has the methods graded and paper')
    WHEN cast(letter_case AS VARCHAR) NOT IN ('keep', 'ignore') THEN error('awps: letter_case is keep or ignore')
    WHEN vote IS NULL OR cast(vote AS VARCHAR) NOT IN ('auto', 'yes', 'no') THEN error('awps: vote is auto, yes or no')
    WHEN NOT coalesce(rounds BETWEEN 0 AND $max_rounds AND rounds = floor(rounds), FALSE)
        THEN error('awps: rounds is a whole number from 0 to ' || $max_rounds)
    WHEN method = 'paper' AND (vote <> 'auto' OR rounds <> $default_rounds)
        THEN error('awps: rounds and vote are options of the method graded')
    WHEN len(r.unknown) > 0 THEN error('awps: the input has no column "' || r.unknown[1] || '"')
    WHEN list_contains(r.texts, n.folded_name) AND list_contains(r.categories, n.folded_name)
        THEN error('awps: "' || n.name || '" cannot be both text and categorical')
    WHEN list_contains(r.excluded, n.folded_name) THEN FALSE
    WHEN len(list_filter(r.folded_names, LAMBDA other: other = n.folded_name)) > 1
        THEN error('awps: two columns have the same name: "' || n.folded_name || '"')
    ELSE n.folded_name <> lower(trim(target))
END
