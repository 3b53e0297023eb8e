-- Each member's prediction, and that of the vote, the average or the regression if it decided the row.
-- One row per input row and member.
-- Reads: labels, member_ranking, predictions, selected_members.
SELECT p.row_id, p.member, l.class, p.probability, p.member = m.member AS decided
FROM predictions AS p
INNER JOIN selected_members AS m ON p.row_id = m.row_id
INNER JOIN labels AS l ON p.class_id = l.class_id
LEFT JOIN member_ranking AS r ON p.member = r.member
WHERE r.member IS NOT NULL OR p.member = m.member
ORDER BY p.row_id, coalesce(r.rank, $MEMBER_SPAN)
