-- The distribution of the positive probability (measure 1), or else of the class (2) and its confidence (3). A
-- probability is split linearly between the two nearest levels, which are at odds of 1:9, 1:3, 1:1 and so on. Unlike
-- bins, levels do not make a small shift look large when many rows tie near an edge.
-- One row per measure and level or class.
-- Reads: labels, predictions. Parameters: positive_id.
WITH prior AS (
    SELECT
        CASE
            WHEN $positive_id = 0 THEN 0.0
            ELSE ln(
                greatest(sum(row_count * indicator(class_id = $positive_id)), 1)
                / cast(greatest(sum(row_count * indicator(class_id <> $positive_id)), 1) AS DOUBLE)
            ) / ln(3.0)
        END AS prior_level
    FROM labels
),

counted AS (
    SELECT
        as_text(class) AS raw_value,
        clamp(CASE WHEN $positive_id = 0 THEN confidence ELSE positive_probability END, 1e-9, 1 - 1e-9) AS p,
        cast(count(*) AS DOUBLE) AS n
    FROM predictions
    GROUP BY 1, 2
),

leveled AS (
    SELECT
        t.n,
        quantize(
            clamp(
                ln(t.p / (1 - t.p)) / ln(3.0),
                least(floor(r.prior_level) - 2, -3), greatest(ceil(r.prior_level) + 2, 3)
            )
        ) AS exact_level
    FROM counted AS t
    CROSS JOIN prior AS r
),

weighted AS (
    SELECT
        CASE WHEN $positive_id = 0 THEN 3 ELSE 1 END AS measure,
        cast(floor(p.exact_level) + s.side AS INTEGER) AS level,
        p.n * abs(1 - s.side - fractional_part(p.exact_level)) AS row_count
    FROM leveled AS p
    CROSS JOIN (VALUES (0), (1)) AS s (side)
    UNION ALL
    SELECT 2 AS measure, l.class_id AS level, t.n AS row_count
    FROM counted AS t
    INNER JOIN labels AS l ON t.raw_value = as_text(l.class)
    WHERE $positive_id = 0
)

SELECT measure, level, round_to_scale(sum(row_count), 1e4) AS row_count
FROM weighted
GROUP BY measure, level
HAVING sum(row_count) > 0
ORDER BY measure, level
