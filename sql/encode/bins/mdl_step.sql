-- One iteration of Fayyad-Irani: split each open interval at the highest information gain, if that exceeds the
-- description length of the split. An interval's id is the number just below it. Entropy times rows is n ln n - sum
-- over classes of c ln c, and that sum is updated point by point. Counts are doubles, on which DuckDB's running sums
-- are several times as fast.
-- One row per attribute, distinct number and class.
-- Reads: intervals.
WITH open_points AS (
    SELECT attribute_id, interval_id, number, class_id, cast(row_count AS DOUBLE) AS row_count FROM intervals
    WHERE is_open
),

class_totals AS (
    SELECT attribute_id, interval_id, class_id, sum(row_count) AS total FROM open_points
    GROUP BY attribute_id, interval_id, class_id
),

interval_totals AS (
    SELECT attribute_id, interval_id, sum(total) AS n, sum(quantize_fine(n_ln_n(total))) AS sum_total, sum(1.0) AS k
    FROM class_totals
    GROUP BY attribute_id, interval_id
),

by_class AS (
    SELECT
        p.*,
        t.total,
        sum(p.row_count) OVER (PARTITION BY p.attribute_id, p.interval_id, p.class_id ORDER BY p.number) AS running_n
    FROM open_points AS p
    INNER JOIN class_totals AS t
        ON p.attribute_id = t.attribute_id AND p.interval_id = t.interval_id AND p.class_id = t.class_id
),

deltas AS (
    SELECT
        attribute_id,
        interval_id,
        number,
        sum(row_count) AS n,
        sum(quantize_fine(n_ln_n(running_n)) - quantize_fine(n_ln_n(running_n - row_count))) AS left_delta,
        sum(quantize_fine(n_ln_n(total - running_n + row_count)) - quantize_fine(n_ln_n(total - running_n)))
            AS right_delta,
        sum(1.0 * indicator(running_n = row_count)) AS classes_started,
        sum(1.0 * indicator(running_n = total)) AS classes_ended
    FROM by_class
    GROUP BY attribute_id, interval_id, number
),

running AS (
    SELECT
        attribute_id,
        interval_id,
        number,
        sum(n) OVER below AS n_left,
        sum(left_delta) OVER below AS sum_left,
        sum(right_delta) OVER below AS sum_removed,
        sum(classes_started) OVER below AS k_left,
        sum(classes_ended) OVER below AS k_removed
    FROM deltas
    WINDOW below AS (PARTITION BY attribute_id, interval_id ORDER BY number)
),

sides AS (
    SELECT r.*, t.n, t.sum_total, t.k, t.sum_total - r.sum_removed AS sum_right, t.k - r.k_removed AS k_right
    FROM running AS r
    INNER JOIN interval_totals AS t ON r.attribute_id = t.attribute_id AND r.interval_id = t.interval_id
),

entropies AS (
    SELECT
        *,
        (n_ln_n(n) - sum_total) / n AS entropy,
        (n_ln_n(n_left) - sum_left) / n_left AS entropy_left,
        (n_ln_n(n - n_left) - sum_right) / (n - n_left) AS entropy_right,
        (n_ln_n(n_left) - sum_left + n_ln_n(n - n_left) - sum_right) / n AS entropy_after
    FROM sides
    -- Weighted rows may sum to less than two.
    WHERE n_left < n AND n >= 2
),

evaluated AS (
    SELECT
        attribute_id,
        interval_id,
        number,
        row_number() OVER (PARTITION BY attribute_id, interval_id ORDER BY round_to_scale(entropy_after, 1e9), number)
            AS rank,
        round_to_scale(
            entropy - entropy_after - (
                ln(n - 1) + k * ln(3.0) + ln(1 - 2 * safe_exp(-k * ln(3.0)))
                - k * entropy + k_left * entropy_left + k_right * entropy_right
            ) / n,
            1e9
        ) AS net_gain
    FROM entropies
),

accepted AS (
    SELECT attribute_id, interval_id, number FROM evaluated
    WHERE rank = 1 AND net_gain > 0
)

SELECT
    s.attribute_id,
    s.number,
    s.class_id,
    s.row_count,
    CASE WHEN s.number > a.number THEN a.number ELSE s.interval_id END AS interval_id,
    a.number IS NOT NULL AS is_open
FROM intervals AS s
LEFT JOIN accepted AS a ON s.attribute_id = a.attribute_id AND s.interval_id = a.interval_id
