-- The raw values of some columns, with plain numbers reduced to a pattern: they match the same formats as 0, 0.0 or
-- 0,0, unless three digits follow the separator. A workbook's numeric cell is no evidence of a format.
-- One row per attribute and pattern.
-- Reads: raw_value_counts. Parameters: text_attributes, workbook_attributes.
WITH patterns AS (
    SELECT
        attribute_id,
        CASE
            WHEN attribute_id IN ($workbook_attributes) AND regexp_matches(raw_value, '^-?[0-9]+[.][0-9]+$') THEN '0'
            ELSE regexp_sub(raw_value, '^-?[0-9]+(?:([.,])(?:[0-9]{1,2}|[0-9]{4,}))?$', '0#10')
        END AS raw_value,
        row_count
    FROM raw_value_counts
    WHERE attribute_id IN ($text_attributes)
)

SELECT attribute_id, raw_value, cast(sum(row_count) AS BIGINT) AS row_count
FROM patterns
GROUP BY attribute_id, raw_value
