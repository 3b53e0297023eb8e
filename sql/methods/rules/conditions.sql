-- The value that each condition of a rule requires.
-- One row per rule and condition.
-- Reads: mined_rules, series. Parameters: condition_count.
SELECT m.rank, sum_over(indicator(s.n = $condition_index) * m.value__condition) AS value_id
FROM mined_rules AS m
INNER JOIN series AS s ON m.size > s.n
WHERE s.n < $SIZE_SPAN
