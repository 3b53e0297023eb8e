-- The values of the attributes that remain and of the derived ones, numbered again: lookups need ids with no gaps.
-- One row per attribute and value.
-- Reads: derived_domain, domain, kinds.
SELECT
    cast(row_number() OVER (ORDER BY d.attribute_id, d.code) AS INTEGER) AS value_id,
    d.attribute_id, d.code, d.key, d.exact, d.low, d.high, d.value, d.is_range, d.mean
FROM (
    SELECT * FROM domain
    UNION ALL
    SELECT * FROM derived_domain
) AS d
INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
WHERE k.exclusion_reason IS NULL
