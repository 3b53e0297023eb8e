-- The `columns` of encode/kinds/kinds.sql. The entity column is excluded unless the user named it. Only graded supports
-- text.
-- One row per input column.
-- Reads: entity_columns, profiled_columns. Parameters: method.
SELECT
    c.attribute_id,
    c.name,
    c.column_index,
    c.attribute,
    c.is_categorical,
    c.may_hold_text,
    c.is_enum,
    c.is_included OR ($method = 'graded' AND c.text_kind IS NOT NULL) AS is_included,
    s.attribute_id IS NOT NULL AS is_entity,
    CASE WHEN $method = 'graded' THEN c.text_kind END AS kind,
    CASE
        WHEN s.attribute_id IS NOT NULL AND NOT c.is_included AND NOT c.is_categorical
            THEN 'it identifies the entity of a row'
        WHEN $method <> 'graded' AND c.text_kind = 'text' AND NOT c.is_included THEN 'it is free text'
    END AS exclusion_reason
FROM profiled_columns AS c
LEFT JOIN entity_columns AS s ON c.attribute_id = s.attribute_id
