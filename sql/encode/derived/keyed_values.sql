-- The values from which the derived attributes' domains are built, as in encode/codes/keyed_values.sql. A code has
-- those of its operand. Nearly every ratio is distinct, so bins come from a sample, to which the extremes and missing
-- are added. `typed_number` is for display, and has five significant digits.
-- One row per derived attribute and value.
-- Reads: derived, derived_cells, keyed_values, shuffle. Parameters: sample_rows.
WITH extremes AS (
    SELECT attribute_id, min(number) AS minimum, max(number) AS maximum, count(*) > count(number) AS has_missing
    FROM derived_cells
    GROUP BY attribute_id
),

numbers AS (
    SELECT c.attribute_id, c.number
    FROM derived_cells AS c
    INNER JOIN shuffle AS s ON c.row_id = s.row_id
    WHERE s.shuffle_rank <= $sample_rows
    UNION ALL
    SELECT e.attribute_id, CASE v.position WHEN 1 THEN e.minimum WHEN 2 THEN e.maximum END AS number
    FROM extremes AS e
    INNER JOIN (VALUES (1), (2), (3)) AS v (position) ON v.position < 3 OR e.has_missing
)

SELECT
    attribute_id,
    as_text('') AS raw_value,
    round_to_scale(number, pow(10.0, clamp(4 - floor(ln(abs(number) + 1e-200) / ln(10.0)), 0, 20))) AS typed_number,
    count(*) AS row_count,
    as_text(CASE WHEN number IS NULL THEN '' ELSE '#' END) AS key,
    coalesce(number, 0) AS number,
    0.0 AS exact
FROM numbers
GROUP BY attribute_id, numbers.number
UNION ALL
SELECT d.attribute_id, v.raw_value, v.typed_number, v.row_count, v.key, v.number, v.number AS exact
FROM derived AS d
INNER JOIN keyed_values AS v ON d.left_id = v.attribute_id
WHERE d.operation = 'category'
