-- The class of each label among the rows to evaluate. A label that training never saw gets an id below 0, unless it
-- is a missing-value marker.
-- One row per raw label.
-- Reads: fields, labels. Parameters: missing_labels, subject.
WITH raw_labels AS (
    SELECT raw_value, normalize_text(raw_value) AS cased_key, casefold_text(raw_value) AS key
    FROM (SELECT DISTINCT as_text(label) AS raw_value FROM fields) AS distinct_labels
),

equivalent_keys AS (
    SELECT normalize_boolean(normalize_nfc(key)) AS key, min(class_id) AS class_id FROM labels
    GROUP BY normalize_boolean(normalize_nfc(key))
    HAVING count(*) = 1
),

matched AS (
    SELECT s.raw_value, s.key, coalesce(t.class_id, l.class_id, a.class_id) AS class_id
    FROM raw_labels AS s
    LEFT JOIN labels AS t ON s.cased_key = t.key
    LEFT JOIN labels AS l ON s.key = l.key
    LEFT JOIN equivalent_keys AS a ON normalize_boolean(s.key) = a.key
    WHERE coalesce(t.class_id, l.class_id) IS NOT NULL OR NOT (is_empty(s.key) OR s.cased_key IN ($missing_labels))
)

SELECT
    raw_value,
    cast(
        CASE
            WHEN count(class_id) OVER () > 0 THEN coalesce(class_id, -dense_rank() OVER (ORDER BY key))
            ELSE raise_input_error(
                'none of the labels is a class of the model: ' || $subject || ' "' || left(min(raw_value) OVER (), 80)
                || '", and the model has "' || (SELECT min(k.raw_value) FROM labels AS k) || '"'
            )
        END AS INTEGER
    ) AS class_id
FROM matched
