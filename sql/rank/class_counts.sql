-- The size of each class, which any one attribute's counts add up to.
-- One row per class.
-- Reads: counts.
SELECT
    class_id,
    round_count(sum(row_count)) AS row_count,
    1.0 * sum(row_count) / sum(sum(row_count)) OVER () AS share
FROM counts
WHERE attribute_id = (SELECT min(c.attribute_id) FROM counts AS c)
GROUP BY class_id
