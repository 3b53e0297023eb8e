-- The values whose coefficients the text regression updates. Each one's feature `x` grows with its attribute's gain.
-- One row per value with at least 10 rows whose attribute gains more than it would by chance.
-- Reads: counts, entropy, gains.
SELECT c.value_id, round_to_scale(least(sqrt(min(g.gain) / min(e.entropy)), 0.5), 4096) AS x
FROM counts AS c
INNER JOIN gains AS g ON c.attribute_id = g.attribute_id AND g.gain > 1e-4
CROSS JOIN entropy AS e
GROUP BY c.value_id
HAVING sum(c.row_count) >= 10
