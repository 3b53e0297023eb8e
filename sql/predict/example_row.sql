-- An example value for each attribute and for the target, as text.
-- One row per column.
-- Reads: domain, kinds, labels. Parameters: target.
SELECT
    k.attribute,
    coalesce(
        min(CASE WHEN d.is_range THEN regexp_keep_group(d.value, '^(.*) to .*$') ELSE d.value END)
        FILTER (WHERE d.key <> ''), ''
    ) AS value
FROM kinds AS k
INNER JOIN domain AS d ON k.attribute_id = d.attribute_id
GROUP BY k.attribute
UNION ALL
SELECT $target AS attribute, raw_value AS value FROM labels
WHERE class_id = 1
ORDER BY attribute
