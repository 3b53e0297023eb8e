-- Contributions with the user's own names: for each class the base, then the others, largest first.
-- One row per input row, class and attribute, base or vote.
-- Reads: attribute_contributions, kinds, labels.
SELECT
    c.row_id,
    l.class,
    CASE c.attribute_id WHEN 0 THEN '(base)' WHEN -1 THEN '(vote)' ELSE k.attribute END AS attribute,
    c.value,
    c.contribution
FROM attribute_contributions AS c
INNER JOIN labels AS l ON c.class_id = l.class_id
LEFT JOIN kinds AS k ON c.attribute_id = k.attribute_id
ORDER BY
    c.row_id ASC, c.class_id ASC, indicator(c.attribute_id <> 0) ASC, round_to_scale(abs(c.contribution), 1e9) DESC,
    c.attribute_id ASC
