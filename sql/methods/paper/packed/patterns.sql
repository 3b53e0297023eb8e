-- The training rows, with equal rows of one class counted together.
-- One row per pattern.
-- Distributed windows: result.
-- Reads: packed_rows, shuffle. Parameters: is_weighted, word_count.
SELECT
    cast(row_number() OVER (ORDER BY p.codes__word, d.class_id) AS INTEGER) AS pattern_id,
    p.codes__word,
    d.class_id,
    CASE WHEN $is_weighted THEN sum(d.frequency) ELSE count(*) END AS row_count
FROM packed_rows AS p
INNER JOIN shuffle AS d ON p.row_id = d.row_id
GROUP BY p.codes__word, d.class_id
