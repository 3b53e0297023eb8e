-- The class that each member, or each combination of members, predicts.
-- One row per input row and member.
-- Reads: member_scores.
WITH ranked AS (
    SELECT
        row_id,
        member,
        class_id,
        probability,
        row_number() OVER (PARTITION BY row_id, member ORDER BY ranking_score DESC, class_id ASC) AS rank
    FROM member_scores
)

SELECT row_id, member, class_id, round_to_scale(probability, 1e9) AS probability FROM ranked
WHERE rank = 1
