-- The linear model's probabilities, times the exponent of the other components' logits and the class weight.
-- A row is an outlier too if it has only free text, with no known token.
-- One row per input row and class.
-- Reads: corrections, row_statistics, text_logits, tree_logits. Parameters: class_count, is_all_text, tree_weight.
WITH terms AS (
    SELECT
        c.row_id, c.class_id, x.row_id AS text_row_id,
        c.probability * exp_logit(
            c.correction + $tree_weight * coalesce(t.logit, 0) + coalesce(x.logit, 0) + c.log_class_weight
        ) AS numerator
    FROM corrections AS c
    LEFT JOIN tree_logits AS t ON c.row_id = t.row_id AND c.class_id = t.class_id
    LEFT JOIN text_logits AS x ON c.row_id = x.row_id AND c.class_id = x.class_id
),

totals AS (
    SELECT row_id, sum(numerator) AS denominator, count(text_row_id) > 0 AS has_tokens FROM terms
    GROUP BY row_id
),

softmax AS (
    SELECT
        n.row_id, n.class_id, smooth_probability(n.numerator / d.denominator, $class_count) AS probability, d.has_tokens
    FROM terms AS n
    INNER JOIN totals AS d ON n.row_id = d.row_id
)

SELECT
    s.row_id, s.class_id, s.probability, floor(1e9 * s.probability + 0.5) AS ranking_score,
    r.match_count, r.pattern_score, r.is_outlier OR ($is_all_text AND NOT s.has_tokens) AS is_outlier
FROM softmax AS s
INNER JOIN row_statistics AS r ON s.row_id = r.row_id
