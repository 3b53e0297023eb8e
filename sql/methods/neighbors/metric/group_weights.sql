-- One step of neighborhood components analysis: toward group weights under which each probe's neighbors share its
-- class. This finds attributes that matter only in interaction, which gain cannot see.
-- One row per split group.
-- Reads: group_weights, pair_distances.
WITH weights AS (
    SELECT split_group, log_weight, exp(log_weight) AS weight FROM group_weights
),

pairs AS (
    SELECT
        d.pair_id, min(d.probe_id) AS probe_id, min(d.is_same_class) AS is_same_class,
        sum(d.distance * w.weight) AS distance
    FROM pair_distances AS d
    INNER JOIN weights AS w ON d.split_group = w.split_group
    GROUP BY d.pair_id
),

kernels AS (
    SELECT *, safe_exp(min(distance) OVER (PARTITION BY probe_id) - distance) AS kernel FROM pairs
),

softmax AS (
    SELECT
        pair_id, is_same_class, kernel / sum(kernel) OVER by_probe AS probability,
        sum(kernel * is_same_class) OVER by_probe / sum(kernel) OVER by_probe AS accuracy
    FROM kernels
    WINDOW by_probe AS (PARTITION BY probe_id)
),

probe_gradients AS (
    SELECT
        d.split_group,
        round_to_scale(sum(d.distance * s.probability * (s.accuracy - s.is_same_class) / (s.accuracy + 0.1)), 1e15)
            AS gradient
    FROM pair_distances AS d
    INNER JOIN softmax AS s ON d.pair_id = s.pair_id
    GROUP BY d.split_group, d.probe_id
),

sums AS (
    SELECT split_group, sum(gradient) AS gradient, sum(gradient * gradient) AS squares FROM probe_gradients
    GROUP BY split_group
)

SELECT
    w.split_group,
    quantize(w.log_weight + coalesce(clamp(
        0.7 * (w.weight * coalesce(s.gradient, 0) - w.log_weight) / (pow(w.weight, 2) * coalesce(s.squares, 0) + 1),
        -0.7, 0.7
    ), 0)) AS log_weight
FROM weights AS w
LEFT JOIN sums AS s ON w.split_group = s.split_group
