-- Which way the predictions have moved: the share of the rows near each probability, or given each class.
-- One row per measure and level or class.
-- Reads: labels, shifts.
SELECT
    s.name AS measure,
    coalesce(l.raw_value, format_number(round_to_scale(1 / (1 + pow(3.0, -s.level)), 1e6))) AS value,
    round_to_scale(s.expected, 1e9) AS training_share,
    coalesce(round_to_scale(s.actual, 1e9), raise_input_error('the input has no rows to compare with training'))
        AS share
FROM shifts AS s
LEFT JOIN labels AS l ON s.measure = 2 AND s.level = l.class_id
ORDER BY s.measure, s.level
