-- The rows that the regression is fitted on: fewer as attributes and classes grow, but some dozens for each class. A
-- rare class is oversampled. `weight_scale` makes the weights sum to the effective sample size.
-- One row per sampled row.
-- Reads: class_counts, shuffle. Parameters: attribute_count, class_count, max_cells, weight_scale.
SELECT d.row_id, d.class_id, d.shuffle_rank, FALSE AS is_validation, quantize($weight_scale * d.weight) AS weight
FROM shuffle AS d
INNER JOIN class_counts AS c ON d.class_id = c.class_id
WHERE
    d.shuffle_rank <= greatest(
        $max_cells // (($attribute_count + 4) * (least($class_count, $MAX_DENSE_CLASSES) + 8)), 1000, 60 * $class_count
    ) * greatest(1, 0.5 / ($class_count * c.share))
