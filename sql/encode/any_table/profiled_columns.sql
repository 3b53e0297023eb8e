-- The columns with their profiles: whether each is text or tags, whether it has numbers or dates in a local format, and
-- whether it is named like an entity or an ID.
-- One row per input column.
-- Reads: column_profiles, columns, local_formats. Parameters: entity_pattern, id_pattern.
WITH profiled AS (
    SELECT
        c.*,
        CASE
            WHEN c.is_list AND (c.is_text OR l.attribute_id IS NOT NULL) THEN 'tags'
            WHEN c.is_text THEN 'text'
            ELSE l.kind
        END AS text_kind,
        CASE
            WHEN f.standard = f.filled THEN NULL
            WHEN greatest(f.by_dmy, f.by_mdy) >= 0.9 * f.filled THEN 'date'
            WHEN greatest(f.by_point, f.by_comma) >= 0.9 * f.filled THEN 'number'
        END AS localized_type
    FROM columns AS c
    LEFT JOIN column_profiles AS l ON c.attribute_id = l.attribute_id
    LEFT JOIN local_formats AS f ON c.attribute_id = f.attribute_id
)

SELECT
    *,
    text_kind IS NULL AND regexp_full_match(trim(attribute), $entity_pattern) AS is_named_entity,
    regexp_matches(attribute, $id_pattern) AS is_named_id
FROM profiled
