-- The high-cardinality text columns that a chi-square test finds independent of the target. Their values would be most
-- of a model. Frequent values are tested separately, so that the many rare ones cannot mask them.
-- One row per such attribute.
-- Reads: parsed, raw_class_counts. Parameters: class_count, high_cardinality, total_row_count.
WITH candidates AS (
    SELECT attribute_id FROM parsed
    WHERE number IS NULL AND day IS NULL AND seconds IS NULL
    GROUP BY attribute_id
    HAVING count(*) > $high_cardinality
),

cells AS (
    SELECT t.attribute_id, t.raw_value, t.class_id, sum(t.row_count) AS n
    FROM raw_class_counts AS t
    INNER JOIN candidates AS m ON t.attribute_id = m.attribute_id
    GROUP BY t.attribute_id, t.raw_value, t.class_id
),

classes AS (
    SELECT attribute_id, class_id, sum(n) / $total_row_count AS fraction FROM cells
    GROUP BY attribute_id, class_id
),

texts AS (
    SELECT c.attribute_id, sum(c.n) AS n, sum(quantize(c.n * c.n / k.fraction)) / sum(c.n) - sum(c.n) AS chi_square
    FROM cells AS c
    INNER JOIN classes AS k ON c.attribute_id = k.attribute_id AND c.class_id = k.class_id
    GROUP BY c.attribute_id, c.raw_value
),

tests AS (
    SELECT
        attribute_id,
        sum(quantize(chi_square)) > chi_square_critical_value(count(*) * ($class_count - 1))
            AS is_significant
    FROM texts
    WHERE n > 1
    GROUP BY attribute_id, n >= 20
)

SELECT attribute_id FROM tests
GROUP BY attribute_id
HAVING NOT bool_or(is_significant)
