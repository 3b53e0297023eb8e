-- Counts the rows that meet one of the best pairs and a condition on a third attribute.
-- One row per three conditions and class.
-- Reads: best_pairs, conditions, row_bands.
WITH members AS (
    SELECT p.first_id, p.second_id, x.pattern_id, a.attribute_id, b.attribute_id AS other_id
    FROM (SELECT DISTINCT k.first_id, k.second_id FROM best_pairs AS k) AS p
    INNER JOIN conditions AS a ON p.first_id = a.condition_id
    INNER JOIN conditions AS b ON p.second_id = b.condition_id
    INNER JOIN row_bands AS x ON a.attribute_id = x.attribute_id AND x.band BETWEEN a.low AND a.high
    INNER JOIN row_bands AS y
        ON x.pattern_id = y.pattern_id AND b.attribute_id = y.attribute_id AND y.band BETWEEN b.low AND b.high
),

cells AS (
    SELECT m.first_id, m.second_id, r.attribute_id, r.band, r.class_id, sum(r.row_count) AS n
    FROM members AS m
    INNER JOIN row_bands AS r ON m.pattern_id = r.pattern_id AND r.attribute_id NOT IN (m.attribute_id, m.other_id)
    GROUP BY m.first_id, m.second_id, r.attribute_id, r.band, r.class_id
)

SELECT x.first_id, x.second_id, c.condition_id AS third_id, x.class_id, sum(x.n) AS n
FROM cells AS x
INNER JOIN conditions AS c ON x.attribute_id = c.attribute_id AND x.band BETWEEN c.low AND c.high
GROUP BY x.first_id, x.second_id, c.condition_id, x.class_id
