-- Contributions with the user's own names: for each class the base, then the values and words, largest first.
-- One row per input row, class and attribute or word.
-- Reads: labels, lines, row_values, text_lines.
WITH all_lines AS (
    SELECT row_id, class_id, attribute_id, contribution, as_text(NULL) AS tokens FROM lines
    UNION ALL
    SELECT row_id, class_id, attribute_id, logit AS contribution, tokens FROM text_lines
)

SELECT
    e.row_id,
    CASE WHEN e.attribute_id = 0 THEN 'base' WHEN e.tokens IS NULL THEN 'value' ELSE 'word' END AS part,
    l.class,
    r.attribute,
    coalesce(e.tokens, r.value) AS value,
    e.contribution
FROM all_lines AS e
INNER JOIN labels AS l ON e.class_id = l.class_id
LEFT JOIN row_values AS r ON e.row_id = r.row_id AND e.attribute_id = r.attribute_id
ORDER BY
    e.row_id ASC, e.class_id ASC, indicator(e.attribute_id > 0) ASC, round_to_scale(abs(e.contribution), 1e9) DESC,
    e.attribute_id ASC, in_byte_order(e.tokens) ASC
