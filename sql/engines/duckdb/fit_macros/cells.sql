-- Any table as a long table of text, with its columns matched by name. It has no rows unless `is_enabled`. The
-- `raw_value` of free text is only present or missing, and `full_text` has the text.
-- One row per input row and attribute.
-- Parameters: columns, input, is_enabled, label, presence.
SELECT
    u.row_id,
    c.attribute_id,
    CASE WHEN c.kind IN ('text', 'tags') THEN coalesce($presence, '') ELSE u.raw_value END AS raw_value,
    u.raw_value AS full_text,
    cast(NULL AS DOUBLE) AS typed_number,
    u.label
FROM (
    SELECT row_id, label, unnest(names) AS name, unnest(raw_values) AS raw_value
    FROM (
        SELECT
            awps_row_id AS row_id,
            cast($label AS VARCHAR) AS label,
            [unpack(alias(COLUMNS(*)))] AS names,
            [unpack(coalesce(cast(COLUMNS(*) AS VARCHAR) COLLATE "C", ''))] AS raw_values
        FROM $input
        WHERE $is_enabled
    )
) AS u
INNER JOIN $columns AS c ON u.name = c.name
