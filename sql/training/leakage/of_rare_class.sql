-- Columns, excluded or not, that leak a rare class: by repeated values whose rows are nearly all of that class, or by a
-- numeric range that is narrower than a bin. The range holds the middle 96% of the class's numbers.
-- One row per such column.
-- Reads: kinds, labels, raw_class_counts. Parameters: total_row_count.
WITH rare AS (
    SELECT class_id, raw_value, row_count FROM labels
    WHERE row_count BETWEEN 10 AND $total_row_count / 10
),

cells AS (
    SELECT
        t.*,
        CASE k.parsed_type
            WHEN 'number' THEN coalesce(t.typed_number, parse_number(t.raw_value))
            WHEN 'date' THEN parse_day(to_lowercase(t.raw_value))
        END AS number
    FROM raw_class_counts AS t
    INNER JOIN kinds AS k ON t.attribute_id = k.attribute_id
),

ranges AS (
    SELECT
        c.attribute_id,
        c.class_id,
        percentile_disc(0.02) WITHIN GROUP (ORDER BY c.number) AS low,
        percentile_disc(0.98) WITHIN GROUP (ORDER BY c.number) AS high
    FROM cells AS c
    WHERE c.number IS NOT NULL AND c.class_id IN (SELECT r.class_id FROM rare AS r)
    GROUP BY c.attribute_id, c.class_id
),

repeated_values AS (
    SELECT attribute_id, raw_value, typed_number, class_id, row_count FROM raw_class_counts
    WHERE row_count > 1 AND class_id IN (SELECT r.class_id FROM rare AS r)
),

by_value AS (
    SELECT v.attribute_id, v.class_id, min(v.row_count) AS class_rows, sum(t.row_count) AS n
    FROM repeated_values AS v
    INNER JOIN raw_class_counts AS t
        ON
            v.attribute_id = t.attribute_id AND v.raw_value = t.raw_value
            AND coalesce(v.typed_number, 0) = coalesce(t.typed_number, 0)
    GROUP BY v.attribute_id, v.class_id, v.raw_value, v.typed_number
    HAVING min(v.row_count) >= 0.8 * sum(t.row_count)
),

candidates AS (
    SELECT attribute_id, class_id, 'has certain values' AS evidence, sum(class_rows) AS class_rows, sum(n) AS n
    FROM by_value
    GROUP BY attribute_id, class_id
    UNION ALL
    SELECT
        r.attribute_id, r.class_id, 'is in a certain range' AS evidence,
        sum(c.row_count * indicator(c.class_id = r.class_id)) AS class_rows, sum(c.row_count) AS n
    FROM ranges AS r
    INNER JOIN cells AS c ON r.attribute_id = c.attribute_id AND c.number BETWEEN r.low AND r.high
    GROUP BY r.attribute_id, r.class_id
),

ranked AS (
    SELECT
        s.attribute_id, s.evidence, r.raw_value AS class,
        s.class_rows / s.n AS purity, s.class_rows / r.row_count AS recall,
        row_number() OVER (PARTITION BY s.attribute_id ORDER BY s.class_rows DESC, s.class_id ASC, s.evidence ASC)
            AS rank
    FROM candidates AS s
    INNER JOIN rare AS r ON s.class_id = r.class_id
    WHERE s.class_rows >= 0.9 * s.n AND s.class_rows >= 0.7 * r.row_count
)

SELECT k.attribute, p.evidence, p.class, p.purity, p.recall
FROM ranked AS p
INNER JOIN kinds AS k ON p.attribute_id = k.attribute_id
WHERE p.rank = 1
ORDER BY k.attribute
