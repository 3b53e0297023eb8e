-- The threshold of the best operating point, and what it flags beside what the model flags now. It is the shortest
-- decimal near the middle of the interval between the last flagged row and the next, so it can be copied exactly.
-- One row per evaluation.
-- Reads: best_point, outcomes. Parameters: cost_fn, cost_fp, min_precision, min_recall, positive_id.
WITH bounds AS (
    SELECT floor(probability * 1e12 + 0.5) AS high, floor(next_probability * 1e12 + 0.5) AS low FROM best_point
),

decimals AS (
    SELECT g.high, g.low, s.step, floor((g.high + g.low) / 2 / s.step + 0.5) * s.step AS trillionths
    FROM bounds AS g
    CROSS JOIN (
        VALUES (1e11), (1e10), (1e9), (1e8), (1e7), (1e6), (1e5), (1e4), (1e3), (1e2), (1e1), (1e0)
    ) AS s (step)
),

shortest AS (
    SELECT trillionths / 1e12 AS best_threshold FROM decimals
    WHERE low < trillionths AND trillionths <= high
    ORDER BY indicator(trillionths = high) ASC, step DESC
    LIMIT 1
),

current_point AS (
    SELECT
        coalesce(sum(weight), 0) AS n,
        coalesce(sum(weight * indicator(actual_id = $positive_id)), 0) AS positives,
        sum(weight * indicator(predicted_id = $positive_id)) AS flagged,
        sum(weight * indicator(predicted_id = $positive_id AND actual_id = $positive_id)) AS true_positives
    FROM outcomes
)

SELECT
    CASE
        WHEN t.positives IN (0, t.n)
            THEN raise_input_error('to choose a threshold, the rows must have both the positive class and another')
        WHEN b.shortfall > 0
            THEN raise_input_error(
                'no threshold reaches a '
                || CASE WHEN cast($min_recall AS DOUBLE) IS NULL THEN 'precision' ELSE 'recall' END
                || ' of ' || format_number(coalesce(cast($min_precision AS DOUBLE), cast($min_recall AS DOUBLE)))
                || ' on these rows: the nearest flags ' || as_text(round_count(b.flagged))
                || ' row(s), with precision ' || format_number(floor(b.point_precision * 1e4) / 1e4)
                || ' and recall ' || format_number(floor(b.point_recall * 1e4) / 1e4)
            )
        ELSE s.best_threshold
    END AS threshold,
    round_count(b.flagged) AS flagged,
    b.flagged / t.n AS flagged_share,
    round_count(b.true_positives) AS true_positives,
    round_count(b.flagged - b.true_positives) AS false_positives,
    round_count(t.positives - b.true_positives) AS false_negatives,
    b.true_positives / nullif(b.flagged, 0) AS precision,
    b.point_recall AS recall,
    b.cost,
    round_count(t.flagged) AS current_flagged,
    t.true_positives / nullif(t.flagged, 0) AS current_precision,
    t.true_positives / t.positives AS current_recall,
    cast($cost_fp AS DOUBLE) * (t.flagged - t.true_positives)
    + cast($cost_fn AS DOUBLE) * (t.positives - t.true_positives) AS current_cost
FROM current_point AS t
LEFT JOIN best_point AS b ON t.n > 0
LEFT JOIN shortest AS s ON t.n > 0
