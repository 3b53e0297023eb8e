-- The initial state of MDL binning, with the code of each fine bin as its number.
-- One row per attribute, fine bin and class.
-- Reads: counts, domain, kinds.
SELECT
    c.attribute_id,
    cast(d.code AS DOUBLE) AS number,
    c.class_id,
    c.row_count,
    -1e308 AS interval_id,
    true AS is_open
FROM counts AS c
INNER JOIN domain AS d ON c.value_id = d.value_id
INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
WHERE k.is_binned AND d.key = '#'
