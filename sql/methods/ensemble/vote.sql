-- A class's probability is its fraction of the votes. A tie goes to the class that the best member predicts.
-- One row per input row and class with a vote.
-- Reads: member_ranking, predictions. Parameters: member_count.
SELECT
    p.row_id,
    p.class_id,
    count(*) / $member_count AS probability,
    $MEMBER_SPAN * count(*) - min(r.rank) AS ranking_score
FROM predictions AS p
INNER JOIN member_ranking AS r ON p.member = r.member
GROUP BY p.row_id, p.class_id
