-- The input column of each attribute, or an error unless there is exactly one.
-- One row per column that the model reads.
-- Parameters: date_attributes, kinds, names.
SELECT
    k.attribute_id,
    k.kind,
    bool_or(n.has_time_zone) AS has_time_zone,
    CASE count(n.name)
        WHEN 1 THEN min(n.name)
        WHEN 0 THEN error('awps: the input has no column "' || k.attribute || '"')
        ELSE error('awps: two columns have the same name: "' || k.attribute || '"')
    END AS name
FROM $kinds AS k
LEFT JOIN $names AS n ON lower(trim(k.attribute)) = n.folded_name
WHERE k.exclusion_reason IS NULL AND k.attribute_id NOT IN (SELECT d.attribute_id FROM $date_attributes AS d)
GROUP BY k.attribute_id, k.attribute, k.kind
