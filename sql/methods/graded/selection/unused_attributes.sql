-- The attributes that the validation rows do not miss: those after the first tier whose loss is within `tolerance` of
-- the lowest. A tier's loss is that of the linear model with no later tier. An interacting attribute is kept.
-- One row per unused attribute.
-- Reads: coefficients, interacting_attributes, intercepts, row_codes, tiers, validation_rows. Parameters:
-- first_class_id, is_binary, tolerance.
WITH tier_logits AS (
    SELECT r.row_id, t.tier, k.class_id, sum(quantize(coalesce(v.coefficient, 0))) AS logit
    FROM row_codes AS c
    INNER JOIN validation_rows AS r ON c.row_id = r.row_id
    INNER JOIN tiers AS t ON c.attribute_id = t.attribute_id
    INNER JOIN intercepts AS k ON k.class_id >= $first_class_id
    LEFT JOIN coefficients AS v ON c.value_id = v.value_id AND k.class_id = v.class_id
    GROUP BY r.row_id, t.tier, k.class_id
),

margins AS (
    SELECT
        s.row_id, s.tier, s.class_id,
        k.intercept + sum(s.logit) OVER (PARTITION BY s.row_id, s.class_id ORDER BY s.tier) AS margin
    FROM tier_logits AS s
    INNER JOIN intercepts AS k ON s.class_id = k.class_id
),

row_losses AS (
    SELECT
        m.tier,
        min(r.weight) * (
            ln(sum(exp_logit(m.margin)) + indicator($is_binary)) - sum(indicator(m.class_id = r.class_id) * m.margin)
        ) AS loss
    FROM margins AS m
    INNER JOIN validation_rows AS r ON m.row_id = r.row_id
    GROUP BY m.row_id, m.tier
),

losses AS (
    SELECT tier, sum(quantize(loss)) AS loss, min(sum(quantize(loss))) OVER () AS min_loss FROM row_losses
    GROUP BY tier
)

SELECT t.attribute_id FROM tiers AS t
WHERE
    t.tier > (
        SELECT min(l.tier) FROM losses AS l
        WHERE l.loss <= (1 + $tolerance) * l.min_loss
    )
EXCEPT
SELECT attribute_id FROM interacting_attributes
