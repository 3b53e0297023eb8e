-- Counts the rows that meet each two conditions on different attributes, and each one alone, with a `second_id` of 0.
-- One row per pair of conditions and class.
-- Reads: conditions, row_bands.
WITH cells AS (
    SELECT
        a.attribute_id, a.band, b.attribute_id AS other_id, b.band AS other_band, a.class_id, sum(a.row_count) AS n
    FROM row_bands AS a
    INNER JOIN row_bands AS b ON a.pattern_id = b.pattern_id AND a.attribute_id < b.attribute_id
    GROUP BY a.attribute_id, a.band, b.attribute_id, b.band, a.class_id
),

first_condition_counts AS (
    SELECT c.condition_id AS first_id, x.other_id, x.other_band, x.class_id, sum(x.n) AS n
    FROM cells AS x
    INNER JOIN conditions AS c ON x.attribute_id = c.attribute_id AND x.band BETWEEN c.low AND c.high
    GROUP BY c.condition_id, x.other_id, x.other_band, x.class_id
)

SELECT s.first_id, c.condition_id AS second_id, 0 AS third_id, s.class_id, sum(s.n) AS n
FROM first_condition_counts AS s
INNER JOIN conditions AS c ON s.other_id = c.attribute_id AND s.other_band BETWEEN c.low AND c.high
GROUP BY s.first_id, c.condition_id, s.class_id
UNION ALL
SELECT c.condition_id AS first_id, 0 AS second_id, 0 AS third_id, r.class_id, sum(r.n) AS n
FROM (
    SELECT b.attribute_id, b.band, b.class_id, sum(b.row_count) AS n FROM row_bands AS b
    GROUP BY b.attribute_id, b.band, b.class_id
) AS r
INNER JOIN conditions AS c ON r.attribute_id = c.attribute_id AND r.band BETWEEN c.low AND c.high
GROUP BY c.condition_id, r.class_id
