-- Each attribute's summed contribution to the true class of validation rows, with rare classes weighted up. An
-- attribute that only fitted noise contributes nothing there.
-- One row per attribute.
-- Reads: class_counts, gains, selected_gains, targets, token_contributions, value_contributions.
WITH sums AS (
    SELECT c.attribute_id, sum(quantize(t.weight * c.contribution * (1 - k.share))) AS contribution
    FROM (
        SELECT row_id, attribute_id, contribution FROM value_contributions
        UNION ALL
        SELECT row_id, attribute_id, contribution FROM token_contributions
    ) AS c
    INNER JOIN targets AS t ON c.row_id = t.row_id
    INNER JOIN class_counts AS k ON t.class_id = k.class_id
    GROUP BY c.attribute_id
)

SELECT g.attribute_id, greatest(coalesce(s.contribution, 0), 0) + coalesce(u.gain, 0) * 1e-3 AS raw_importance
FROM gains AS g
LEFT JOIN selected_gains AS u ON g.attribute_id = u.attribute_id
LEFT JOIN sums AS s ON g.attribute_id = s.attribute_id
