-- Counts in which the rows that have a text are apportioned among the tokens, so that drift is measured on those. A
-- token's id comes after any value's.
-- One row per attribute and value or token.
-- Reads: domain, terms, value_counts. Parameters: flags.
WITH flagged AS (
    SELECT
        c.*,
        c.attribute_id IN (SELECT t.attribute_id FROM terms AS t) AND coalesce(d.key <> '', FALSE) AS is_text
    FROM (SELECT v.attribute_id, v.value_id, $flags, v.row_count FROM value_counts AS v) AS c
    LEFT JOIN domain AS d ON c.value_id = d.value_id
),

text_counts AS (
    SELECT attribute_id, sum(row_count) AS row_count FROM flagged
    WHERE is_text
    GROUP BY attribute_id
)

SELECT attribute_id, value_id, is_missing, is_out_of_range, is_after_range, row_count FROM flagged
WHERE NOT is_text
UNION ALL
SELECT
    t.attribute_id, 1000000000 + t.term_id AS value_id, FALSE AS is_missing, 0 AS is_out_of_range, 0 AS is_after_range,
    1.0 * c.row_count * t.occurrence_count / sum(t.occurrence_count) OVER (PARTITION BY t.attribute_id) AS row_count
FROM terms AS t
INNER JOIN text_counts AS c ON t.attribute_id = c.attribute_id
WHERE t.term_type = 1
