-- Sampled softmax. A row keeps its own class, and each other one with a probability q that follows the root of its
-- predicted probability. Subtracting ln q from every kept margin leaves the estimates unbiased (McFadden's correction).
-- One row per row and kept class: about 2 + 2 sqrt(classes) for each row, or fewer.
-- Reads: margins. Parameters: class_count, seed.
WITH totals AS (
    SELECT
        row_id,
        hash_seeded($seed, row_id) AS row_hash,
        (2 + 2 * sqrt($class_count)) / sum(exp_logit(margin / 2)) AS scale
    FROM margins
    GROUP BY row_id
),

probabilities AS (
    SELECT m.*, t.row_hash + 7919 * m.class_id AS pair_hash, clamp(t.scale * exp_logit(m.margin / 2), 1e-4, 1.0) AS q
    FROM margins AS m
    INNER JOIN totals AS t ON m.row_id = t.row_id
)

SELECT p.row_id, p.class_id, p.is_validation, p.target, p.weight, p.margin, -quantize(ln(p.q)) AS margin_offset
FROM probabilities AS p
WHERE p.target = 1 OR mix_bits(p.pair_hash) < p.q * $HASH_SPAN
