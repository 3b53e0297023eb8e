-- What a unit step along the direction adds to each row's margins.
-- One row per sampled row and class group.
-- Reads: directions, features, probabilities. Parameters: output_count.
WITH summed AS (
    SELECT f.row_id, d.class_group, sum(f.x * d.direction__output) AS update__output
    FROM features AS f
    INNER JOIN directions AS d ON f.feature_id = d.feature_id
    GROUP BY f.row_id, d.class_group
)

SELECT p.row_id, p.class_group, p.is_validation, p.weight, p.target_index, p.probability__output, s.update__output
FROM probabilities AS p
INNER JOIN summed AS s ON p.row_id = s.row_id AND p.class_group = s.class_group
