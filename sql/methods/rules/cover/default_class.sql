-- The class of a row that no rule matches: the majority class of the uncovered training rows, or of all rows if that is
-- tied, as it is when none is uncovered.
-- One row per fit.
-- Reads: class_counts, selected_rules.
WITH covered AS (
    SELECT class_id, sum(gain) AS row_count FROM selected_rules
    GROUP BY class_id
),

remaining AS (
    SELECT k.class_id, k.row_count, k.row_count - coalesce(c.row_count, 0) AS uncovered
    FROM class_counts AS k
    LEFT JOIN covered AS c ON k.class_id = c.class_id
),

ranked AS (
    SELECT
        class_id,
        rank() OVER (ORDER BY uncovered DESC) AS among_uncovered,
        row_number() OVER (ORDER BY row_count DESC, class_id ASC) AS among_all
    FROM remaining
)

SELECT
    CASE
        WHEN count(*) FILTER (WHERE among_uncovered = 1) = 1
            THEN min(class_id) FILTER (WHERE among_uncovered = 1)
        ELSE min(class_id) FILTER (WHERE among_all = 1)
    END AS default_class_id
FROM ranked
