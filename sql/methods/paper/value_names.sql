-- Each value's display name, made unique within its attribute so that plain SQL can compare values by name.
-- One row per value.
-- Reads: domain.
SELECT
    attribute_id,
    value_id,
    code,
    value || CASE WHEN count(*) OVER (PARTITION BY attribute_id, value) > 1 THEN ' #' || as_text(code) ELSE '' END
        AS value,
    is_range
FROM domain
