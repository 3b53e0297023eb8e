-- The predictions under their final names, or an error if the input already has one of those.
-- One row per input row.
-- Parameters: column_names, model_row, predictions.
WITH named AS (
    SELECT
        a.row_id,
        coalesce(COLUMNS('^predicted_.*'), a.class) AS '\0',
        a.confidence AS predicted_confidence,
        a.* EXCLUDE (row_id, class, confidence)
    FROM $predictions AS a
    CROSS JOIN (SELECT COLUMNS('^predicted_.*') FROM $model_row) AS m
),

name_collisions AS (
    SELECT n.name
    FROM $column_names AS n
    WHERE n.folded_name IN (
        SELECT unnest([unpack(lower(alias(COLUMNS(*))))])
        FROM (SELECT count(COLUMNS(*)) FROM (SELECT * EXCLUDE (row_id) FROM named LIMIT 0))
    )
)

SELECT * FROM named
WHERE (
    SELECT CASE WHEN count(*) = 0 THEN true ELSE error('awps: the input already has a column "' || min(name) || '"') END
    FROM name_collisions
)
