-- A row's logit for a class is the class's prior plus what each of the row's values and terms adds.
-- One row per input row and class.
-- Reads: codes, intercepts, text_logits, value_logits.
WITH sums AS (
    SELECT c.row_id, v.class_id, sum(v.logit) AS logit
    FROM codes AS c
    INNER JOIN value_logits AS v ON c.value_id = v.value_id
    GROUP BY c.row_id, v.class_id
),

logits AS (
    SELECT s.row_id, s.class_id, s.logit + p.logit + coalesce(t.logit, 0) AS logit
    FROM sums AS s
    INNER JOIN intercepts AS p ON s.class_id = p.class_id
    LEFT JOIN text_logits AS t ON s.row_id = t.row_id AND s.class_id = t.class_id
)

SELECT row_id, class_id, safe_exp(logit - max(logit) OVER (PARTITION BY row_id)) AS unnormalized_score FROM logits
