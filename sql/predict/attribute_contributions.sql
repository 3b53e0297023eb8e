-- Each attribute's contribution, with its terms' if it is a text, and 0 if the model does not use it. Attribute 0 is
-- the base, and -1 the vote.
-- One row per input row, class and attribute.
-- Reads: labels, own_values, row_contributions, term_contributions.
WITH parts AS (
    SELECT row_id, class_id, attribute_id, contribution, as_text(NULL) AS value FROM row_contributions
    UNION ALL
    SELECT row_id, class_id, attribute_id, contribution, as_text(NULL) AS value FROM term_contributions
    UNION ALL
    SELECT v.row_id, l.class_id, v.attribute_id, 0.0 AS contribution, v.own_value AS value
    FROM own_values AS v
    CROSS JOIN labels AS l
)

SELECT row_id, class_id, attribute_id, max(value) AS value, round_to_scale(sum(contribution), 1e12) AS contribution
FROM parts
GROUP BY row_id, class_id, attribute_id
