-- The log-likelihood ratio of a class's rate in a group of rows against its prior, or 0 if the rate is lower.
-- One row per group and plotted class that occurs in it.
-- Reads: group_counts, patterns.
WITH totals AS (
    SELECT class_id, sum(row_count) / sum(sum(row_count)) OVER () AS prior, sum(sum(row_count)) OVER () AS total
    FROM patterns
    GROUP BY class_id
),

sized AS (
    SELECT *, sum(n) OVER (PARTITION BY first_id, second_id, third_id) AS size FROM group_counts
)

SELECT
    s.first_id,
    s.second_id,
    s.third_id,
    s.class_id,
    s.size / t.total AS support,
    s.n / s.size AS rate,
    t.prior,
    indicator(s.n / s.size > t.prior) * round_to_scale(
        n_ln_n(s.n) + n_ln_n(s.size - s.n) - n_ln_n(s.size)
        - s.n * ln(t.prior) - (s.size - s.n) * ln(greatest(1 - t.prior, 1e-300)),
        1e4
    ) AS log_ratio
FROM sized AS s
INNER JOIN totals AS t ON s.class_id = t.class_id
