-- The kept rules that each row matches, or else the default. Each rule is one bit. A cell fails the rules that test its
-- attribute for another value.
-- One row per input row and rule.
-- Reads: codes, rule_conditions. Parameters: default_rank.
WITH tested AS (
    SELECT attribute_id, word, bit_or(mask) AS rules FROM rule_conditions
    GROUP BY attribute_id, word
),

satisfied AS (
    SELECT value_id, word, bit_or(mask) AS rules FROM rule_conditions
    GROUP BY value_id, word
),

failures AS (
    SELECT c.row_id, t.word, bit_or(t.rules & (~coalesce(s.rules, 0))) AS rules
    FROM codes AS c
    LEFT JOIN tested AS t ON c.attribute_id = t.attribute_id
    LEFT JOIN satisfied AS s ON c.value_id = s.value_id AND t.word = s.word
    GROUP BY c.row_id, t.word
),

masks AS (
    SELECT DISTINCT rank, word, mask FROM rule_conditions
),

matched AS (
    SELECT f.row_id, m.rank
    FROM failures AS f
    INNER JOIN masks AS m ON f.word = m.word
    WHERE (f.rules & m.mask) = 0
)

SELECT r.row_id, coalesce(m.rank, $default_rank) AS rank
FROM (SELECT DISTINCT row_id FROM failures) AS r
LEFT JOIN matched AS m ON r.row_id = m.row_id
