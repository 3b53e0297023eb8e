-- Why the target is invalid, or NULL.
-- One row per fit, or per group of labels that differ only in letter case.
-- Reads: labels. Parameters: class_count, fractional_classes, letter_case, positive, positive_id, target,
-- total_row_count, unlabelled_rows.
WITH collisions AS (
    SELECT min(raw_value) AS first_label, max(raw_value) AS last_label FROM labels
    GROUP BY to_lowercase(key)
    HAVING count(*) > 1
),

markers AS (
    SELECT min(raw_value) FILTER (WHERE raw_value IN ('NA', 'NULL', '.')) AS raw_value FROM labels
    HAVING count(*) > 2 AND count(coalesce(parse_number(key), parse_boolean(key))) = count(*) - 1
)

SELECT
    CASE
        WHEN $total_row_count + $unlabelled_rows = 0 THEN 'the input has no rows'
        ELSE 'the target "' || $target || '" ' || CASE
            WHEN $total_row_count = 0 THEN 'is empty in every row'
            WHEN as_text($letter_case) IS NULL AND r.first_label IS NOT NULL
                THEN
                    'has the labels "' || r.first_label || '" and "' || r.last_label
                    || '", which differ only in letter case:'
                    || ' pass --case keep if they are two classes, or --case ignore if they are one'
                    || ' (in Python, case=; in SQL, letter_case :=)'
            WHEN m.raw_value IS NOT NULL
                THEN
                    'has the label "' || m.raw_value || '", which looks like a missing value: make it NULL, or give'
                    || ' that class another name'
            WHEN $class_count = 1 THEN 'has only one class; at least two are needed'
            WHEN $class_count > 20 AND 2 * $fractional_classes > $class_count
                THEN 'is continuous (' || as_text($class_count) || ' different numbers): group it into classes first'
            WHEN
                ($class_count > 20 AND $class_count > 0.75 * $total_row_count)
                OR ($class_count = $total_row_count AND $total_row_count >= 10)
                THEN
                    'has ' || as_text($class_count) || ' different values in ' || as_text($total_row_count)
                    || ' rows: it is an ID or a continuous number, not a class'
            WHEN $class_count > $MAX_CLASSES
                THEN 'has ' || as_text($class_count) || ' classes; the limit is ' || $MAX_CLASSES_TEXT
            WHEN as_text($positive) IS NOT NULL AND $positive_id = 0
                THEN 'lacks the positive class: "' || as_text($positive) || '" is not a value of it'
        END
    END AS error_message
FROM (SELECT 1 AS one_row) AS t
LEFT JOIN collisions AS r ON TRUE
LEFT JOIN markers AS m ON TRUE
