-- Every rule, best first. Attribute ids follow the names' order, and value ids the values'.
-- One row per rule.
-- Reads: confident_rules. Parameters: condition_count.
SELECT
    row_number() OVER (
        ORDER BY
            cast(support_count AS DOUBLE) / antecedent_count DESC, support_count DESC, size ASC,
            attribute__condition ASC, value__condition ASC, class_id ASC
    ) AS rank,
    class_id,
    support_count,
    antecedent_count,
    size,
    head_id,
    tail_id,
    value__condition
FROM confident_rules
