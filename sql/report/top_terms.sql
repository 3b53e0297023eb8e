-- The terms that contribute most to the positive class and to the largest ones: `text_logits` scores each term alone. A
-- contribution is weighted by the fourth root of the term's frequency, so that neither the rarest nor the commonest
-- fill the list, and a term is listed only for the class to which it contributes most.
-- One row per text attribute, class and listed term.
-- Reads: kinds, labels, terms, text_logits. Parameters: max_classes, max_terms, positive_id.
WITH class_logits AS (
    SELECT row_id, class_id, logit FROM text_logits
    UNION ALL
    -- A binary model may have logits only for its second class.
    SELECT row_id, 1 AS class_id, 0.0 AS logit FROM text_logits
    WHERE NOT EXISTS (
        SELECT 1 FROM text_logits AS f
        WHERE f.class_id = 1
    )
),

contributions AS (
    SELECT
        t.attribute_id, t.term, t.occurrence_count, s.class_id,
        quantize(s.logit - avg(s.logit) OVER (PARTITION BY s.row_id)) AS contribution
    FROM class_logits AS s
    INNER JOIN terms AS t ON s.row_id = t.term_id
),

weighted AS (
    SELECT
        *,
        round_to_scale(contribution * pow(occurrence_count, 0.25), 1e9) AS strength,
        row_number() OVER (PARTITION BY attribute_id, term ORDER BY contribution DESC, class_id ASC) AS class_rank
    FROM contributions
    WHERE contribution > 0
),

ranked AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY attribute_id, class_id ORDER BY strength DESC, in_byte_order(term)) AS rank,
        strength / nullif(max(strength) OVER (PARTITION BY attribute_id), 0) AS relative_strength
    FROM weighted
    WHERE class_rank = 1 AND (class_id <= $max_classes OR class_id = $positive_id)
)

SELECT k.attribute, r.class_id, l.raw_value AS class, r.term, r.relative_strength
FROM ranked AS r
INNER JOIN kinds AS k ON r.attribute_id = k.attribute_id
INNER JOIN labels AS l ON r.class_id = l.class_id
WHERE r.rank <= $max_terms AND r.relative_strength >= 0.2
ORDER BY r.attribute_id ASC, indicator(r.class_id = $positive_id) DESC, r.class_id ASC, r.rank ASC
