-- The components' lines together. Sum `contribution` by class: the softmax of the sums is the row's probabilities.
-- One row per input row and line of its explanation.
-- Reads: labels, linear_lines, row_values, text_lines, tree_lines, vote_lines.
WITH logit_lines AS (
    SELECT
        row_id, rank, part, class_id, attribute_id, contribution,
        as_text(NULL) AS description, cast(NULL AS BIGINT) AS row_count
    FROM linear_lines
    UNION ALL
    SELECT
        row_id, 1.001 AS rank, 'word' AS part, class_id, attribute_id, logit AS contribution,
        tokens AS description, cast(NULL AS BIGINT) AS row_count
    FROM text_lines
    UNION ALL
    SELECT
        row_id, 1 + rank / 100 AS rank, part, class_id, attribute_id, contribution,
        conditions AS description, row_count
    FROM tree_lines
),

lines AS (
    SELECT
        *, cast(NULL AS INTEGER) AS pattern_id, as_text(NULL) AS pattern_value, cast(NULL AS BOOLEAN) AS agrees,
        cast(NULL AS DOUBLE) AS pattern_score, as_text(NULL) AS training_keys
    FROM logit_lines
    UNION ALL
    SELECT
        row_id, rank, part, class_id, attribute_id, contribution, as_text(NULL) AS description, row_count,
        pattern_id, pattern_value, agrees, pattern_score, training_keys
    FROM vote_lines
)

SELECT
    e.row_id, e.part, l.class, r.attribute, coalesce(e.description, r.value) AS value, e.contribution,
    e.pattern_id, e.pattern_value, e.agrees, e.row_count, e.pattern_score, e.training_keys
FROM lines AS e
LEFT JOIN labels AS l ON e.class_id = l.class_id
LEFT JOIN row_values AS r ON e.row_id = r.row_id AND e.attribute_id = r.attribute_id
ORDER BY
    e.row_id ASC, e.rank ASC, e.class_id ASC, round_to_scale(abs(e.contribution), 1e9) DESC, e.attribute_id ASC,
    in_byte_order(e.description) ASC
