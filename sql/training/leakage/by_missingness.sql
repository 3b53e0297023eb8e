-- Columns, excluded or not, that leak a class by being filled or by being empty. That must hold for at least 10 rows
-- and half of the class, and for few rows of other classes.
-- One row per such column.
-- Reads: kinds, labels, raw_class_counts. Parameters: total_row_count.
WITH by_state AS (
    SELECT
        attribute_id,
        indicator(typed_number IS NOT NULL OR NOT is_empty(to_lowercase(trim_whitespace(raw_value)))) AS is_filled,
        class_id,
        row_count
    FROM raw_class_counts
),

counted AS (
    SELECT
        attribute_id,
        is_filled,
        class_id,
        sum(row_count) AS n,
        sum(sum(row_count)) OVER (PARTITION BY attribute_id, is_filled) AS state_rows
    FROM by_state
    GROUP BY attribute_id, is_filled, class_id
),

ranked AS (
    SELECT
        c.*,
        l.raw_value,
        c.n / l.row_count AS recall,
        row_number() OVER (PARTITION BY c.attribute_id ORDER BY c.is_filled DESC, c.class_id DESC) AS rank
    FROM counted AS c
    INNER JOIN labels AS l ON c.class_id = l.class_id
    WHERE
        c.n >= greatest(10, l.row_count / 2)
        AND (c.state_rows - c.n) / c.state_rows <= 0.1 * (1 - l.row_count / $total_row_count)
        AND (c.state_rows - c.n) <= 0.05 * ($total_row_count - l.row_count)
)

SELECT
    k.attribute,
    CASE WHEN p.is_filled = 1 THEN 'is filled in' ELSE 'is empty' END AS evidence,
    p.raw_value AS class,
    p.n / p.state_rows AS purity,
    p.recall
FROM ranked AS p
INNER JOIN kinds AS k ON p.attribute_id = k.attribute_id
WHERE p.rank = 1
ORDER BY k.attribute
