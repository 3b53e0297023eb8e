-- One member's class scores under its name, in types that all members share.
-- One row per input row and class.
-- Reads: class_scores. Parameters: member.
SELECT
    row_id,
    as_text($member) AS member,
    cast(class_id AS INTEGER) AS class_id,
    cast(probability AS DOUBLE) AS probability,
    cast(ranking_score AS BIGINT) AS ranking_score
FROM class_scores
