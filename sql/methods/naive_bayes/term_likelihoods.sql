-- ln P(term | class), with 0.1 added to every count, minus its mean over the classes.
-- One row per term and class.
-- Reads: class_counts, occurrences, sample, terms. Parameters: is_weighted.
WITH counted AS (
    SELECT
        o.term_id, s.class_id, CASE WHEN $is_weighted THEN sum(s.effective_weight) ELSE count(*) END AS occurrence_count
    FROM occurrences AS o
    INNER JOIN sample AS s ON o.row_id = s.row_id
    GROUP BY o.term_id, s.class_id
),

smoothed AS (
    SELECT t.term_id, k.class_id, 10 * coalesce(c.occurrence_count, 0) + 1 AS tenths
    FROM terms AS t
    CROSS JOIN class_counts AS k
    LEFT JOIN counted AS c ON t.term_id = c.term_id AND k.class_id = c.class_id
    WHERE t.term_id > 0
),

logits AS (
    SELECT term_id, class_id, quantize(ln(tenths / sum(tenths) OVER (PARTITION BY class_id))) AS logit
    FROM smoothed
)

SELECT term_id, class_id, logit - avg(logit) OVER (PARTITION BY term_id) AS logit FROM logits
