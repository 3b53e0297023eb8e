-- The sparse design matrix: a row's L2-normalized term weights, its values, and a constant for the intercept. A value's
-- feature_id is minus its value_id, and the constant's is 0.
-- One row per sampled row and feature.
-- Reads: occurrences, row_codes, sample, value_features.
WITH weighted AS (
    SELECT row_id, term_id, sum(weight) AS weight, sum(sum(weight * weight)) OVER (PARTITION BY row_id) AS squared_norm
    FROM occurrences
    GROUP BY row_id, term_id
)

SELECT row_id, term_id AS feature_id, round_to_scale(weight / sqrt(squared_norm), 4096) AS x FROM weighted
UNION ALL
SELECT s.row_id, -c.value_id AS feature_id, v.x
FROM sample AS s
INNER JOIN row_codes AS c ON s.row_id = c.row_id
INNER JOIN value_features AS v ON c.value_id = v.value_id
UNION ALL
SELECT row_id, 0 AS feature_id, 0.25 AS x FROM sample
