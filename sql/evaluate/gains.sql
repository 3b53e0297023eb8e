-- What acting on the highest-probability fraction of the rows would find, for the positive class, or each class
-- against the rest. Rows tied at the boundary count in proportion, so their order does not matter.
-- One row per class and share.
-- Reads: curves, labels. Parameters: positive_id.
WITH top_sizes AS (
    SELECT
        c.*,
        t.percentage,
        least(c.unit * ceil(t.percentage * c.total_rows / c.unit / 100), c.max_flagged) AS k
    FROM (SELECT *, max(flagged) OVER (PARTITION BY segment_id, class_id) AS max_flagged FROM curves) AS c
    CROSS JOIN (
        VALUES (1), (2), (5), (10), (20), (30), (40), (50), (60), (70), (80), (90), (100)
    ) AS t (percentage)
    WHERE $positive_id IN (0, c.class_id) AND t.percentage * c.total_rows >= 100 * c.unit
),

edges AS (
    SELECT
        *,
        true_positives - positives * (flagged - k) / n AS top_positives,
        row_number() OVER (PARTITION BY class_id, percentage ORDER BY probability DESC) AS edge_rank
    FROM top_sizes
    WHERE k <= flagged
)

SELECT
    l.class,
    cast(e.percentage AS DOUBLE) / 100 AS top_share,
    round_count(e.k) AS flagged,
    e.top_positives AS positives,
    e.top_positives / e.k AS precision,
    e.top_positives / nullif(e.total_positives, 0) AS recall,
    e.top_positives / e.k * e.total_rows / nullif(e.total_positives, 0) AS lift,
    e.probability AS lowest_probability
FROM edges AS e
INNER JOIN labels AS l ON e.class_id = l.class_id
WHERE e.edge_rank = 1
ORDER BY e.class_id, e.percentage
