-- Every mined rule with its conditions as text, best first.
-- One row per rule.
-- Reads: conditions, domain, kinds, labels, mined_rules. Parameters: training_rows.
WITH formatted AS (
    SELECT
        c.rank,
        string_agg(format_condition(k.attribute, d.value, d.is_range), ' and ' ORDER BY d.value_id ASC) AS conditions
    FROM conditions AS c
    INNER JOIN domain AS d ON c.value_id = d.value_id
    INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
    GROUP BY c.rank
)

SELECT
    m.rank,
    f.conditions,
    l.class,
    cast(m.support_count AS DOUBLE) / $training_rows AS support,
    cast(m.support_count AS DOUBLE) / m.antecedent_count AS confidence
FROM mined_rules AS m
INNER JOIN formatted AS f ON m.rank = f.rank
INNER JOIN labels AS l ON m.class_id = l.class_id
ORDER BY m.rank ASC
