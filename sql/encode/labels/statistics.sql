-- The statistics of the target, and its positive class: the one that the user named, or of two the one that means true,
-- or else the rarer. 0 means that there is none.
-- One row per fit.
-- Reads: label_keys, labels. Parameters: positive.
SELECT
    count(*) AS class_count,
    (
        SELECT cast(coalesce(sum(s.row_count), 0) AS BIGINT) FROM label_keys AS s
        WHERE s.key IS NOT NULL)
        AS row_count,
    (
        SELECT cast(coalesce(sum(s.row_count), 0) AS BIGINT) FROM label_keys AS s
        WHERE s.key IS NULL)
        AS unlabelled_rows,
    count(*) FILTER (WHERE parse_number(key) <> floor(parse_number(key))) AS fractional_classes,
    coalesce(
        min(class_id) FILTER (WHERE key = normalize_text(as_text($positive))),
        min(class_id) FILTER (WHERE key = label_key(as_text($positive))),
        min(class_id) FILTER (WHERE normalize_boolean(key) = normalize_boolean(label_key(as_text($positive)))),
        CASE
            WHEN count(*) <> 2 OR as_text($positive) IS NOT NULL THEN 0
            WHEN bool_or(normalize_boolean(key) IN ('0', '-1')) AND bool_or(normalize_boolean(key) IN ('1', '+1'))
                THEN min(class_id) FILTER (WHERE normalize_boolean(key) IN ('1', '+1'))
            ELSE 2
        END
    ) AS positive_id
FROM labels
