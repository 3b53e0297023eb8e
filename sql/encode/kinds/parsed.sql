-- Each distinct raw value, parsed as every type. Most values of a high-cardinality column are plain numbers, which need
-- no normalization. `typed_number` is the value of a cell that came as a DOUBLE.
-- One row per attribute and raw value.
-- Reads: raw_values.
WITH flagged AS (
    SELECT
        *,
        CASE
            WHEN typed_number IS NOT NULL THEN TRUE
            ELSE
                regexp_matches(raw_value, '^-?[1-9][0-9]*$|^-?[0-9]+[.][0-9]*[1-9][0-9]*$')
                -- Spark's $ also matches before a last line end.
                AND ascii(right(raw_value, 1)) > 32
        END AS is_plain
    FROM raw_values
),

cleaned AS (
    SELECT *, CASE WHEN is_plain THEN raw_value ELSE normalize_text(raw_value) END AS cased_text FROM flagged
),

interpreted AS (
    SELECT
        *,
        CASE WHEN is_plain THEN raw_value ELSE to_lowercase(cased_text) END AS normalized,
        coalesce(typed_number, parse_number(cased_text)) AS number
    FROM cleaned
)

SELECT
    attribute_id,
    raw_value,
    typed_number,
    row_count,
    cased_text,
    normalized,
    CASE WHEN is_plain THEN FALSE ELSE is_blank(normalized) END AS is_blank,
    CASE WHEN number IS NOT NULL THEN clamp_finite(number) END AS number,
    CASE WHEN NOT is_plain THEN parse_day(normalized) END AS day,
    CASE WHEN NOT is_plain THEN parse_seconds(normalized) END AS seconds,
    CASE WHEN NOT is_plain THEN parse_boolean(normalized) END AS boolean_value
FROM interpreted
