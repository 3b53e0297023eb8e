-- The rules that cover a new row, up to the one that reaches `coverage`. They are ranked again from 1.
-- One row per selected rule.
-- Reads: gains, mined_rules. Parameters: condition_count, coverage, training_rows.
WITH running AS (
    SELECT rank, gain, sum(gain) OVER (ORDER BY rank) AS covered
    FROM gains
    WHERE gain > 0
)

SELECT
    row_number() OVER (ORDER BY m.rank) AS rank,
    row_number() OVER (ORDER BY m.rank) AS itemset_id,
    m.class_id,
    m.support_count,
    m.antecedent_count,
    m.size,
    m.head_id,
    m.tail_id,
    m.value__condition,
    r.gain,
    cast(r.covered AS DOUBLE) / $training_rows AS coverage
FROM running AS r
INNER JOIN mined_rules AS m ON r.rank = m.rank
WHERE cast(r.covered - r.gain AS DOUBLE) / $training_rows < $coverage
