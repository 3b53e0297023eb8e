-- The partition tree is grown on the linear model's residuals, so it spends its splits where that model fails.
-- Targets are quantized, so that their sums are exact.
-- One row per sampled training row and class.
-- Reads: probabilities, root_rows, shuffle. Parameters: is_binary, sample_rows, word_count.
WITH sampled AS (
    SELECT r.row_id, r.node, d.class_id, r.packed_bins__word
    FROM root_rows AS r
    INNER JOIN shuffle AS d ON r.row_id = d.row_id
    ORDER BY d.shuffle_rank
    LIMIT $sample_rows
)

SELECT
    r.node, p.class_id, 1.0 * indicator($is_binary OR p.class_id = r.class_id) AS n,
    round_to_scale(indicator(p.class_id = r.class_id) - p.probability, $TARGET_SCALE) AS target,
    r.packed_bins__word
FROM sampled AS r
INNER JOIN probabilities AS p ON r.row_id = p.row_id
WHERE CASE
    WHEN $is_binary THEN p.class_id = 2
    ELSE p.class_id = r.class_id OR round_to_scale(p.probability, 1e9) > 0.1
END
