-- The class counts and probabilities of every leaf. Probabilities are quantized, so their sums are exact in any order.
-- One row per leaf and class.
-- Reads: routed. Parameters: is_weighted.
SELECT
    node,
    class_id,
    CASE WHEN $is_weighted THEN sum(target) ELSE cast(sum(target) AS BIGINT) END AS row_count,
    quantize_fine(sum(target) / sum(sum(target)) OVER (PARTITION BY node)) AS probability
FROM routed
GROUP BY node, class_id
