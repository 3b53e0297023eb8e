-- The members, best first, by their accuracy on the validation rows. Ties keep the order of the option `members`.
-- One row per member.
-- Reads: member_names, predictions, validation_rows.
WITH accuracies AS (
    SELECT p.member, sum(v.weight * indicator(p.class_id = v.class_id)) / sum(v.weight) AS accuracy
    FROM predictions AS p
    INNER JOIN validation_rows AS v ON p.row_id = v.row_id
    GROUP BY p.member
)

SELECT
    m.member,
    a.accuracy,
    cast(row_number() OVER (ORDER BY coalesce(a.accuracy, 0) DESC, m.member_index ASC) AS INTEGER) AS rank
FROM member_names AS m
LEFT JOIN accuracies AS a ON m.member = a.member
