-- How fast a vote decays per differing bit. Learned weights that stretch distances raise it in proportion.
-- One row per fit.
-- Reads: group_weights, initial_bits, split_bits. Parameters: base_decay.
WITH stretch AS (
    SELECT sum(b.mismatch_rate * exp(g.log_weight)) / sum(b.mismatch_rate) AS factor
    FROM initial_bits AS b
    INNER JOIN group_weights AS g ON b.split_group = g.split_group
)

SELECT quantize(coalesce($base_decay * (SELECT s.factor FROM stretch AS s) / sum(mismatch_rate), 1)) AS distance_decay
FROM split_bits
