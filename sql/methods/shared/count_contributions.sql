-- For a method with no contributions of its own: ln(P(class | value) / P(class)), smoothed, for the target class.
-- One row per input row and attribute whose value occurred with that class.
-- Reads: class_counts, codes, counts, targets.
WITH log_ratios AS (
    SELECT
        c.value_id,
        c.class_id,
        ln((c.row_count + 2 * k.share) / (sum(c.row_count) OVER (PARTITION BY c.value_id) + 2) / k.share) AS log_ratio
    FROM counts AS c
    INNER JOIN class_counts AS k ON c.class_id = k.class_id
)

SELECT c.row_id, t.class_id, c.attribute_id, r.log_ratio AS contribution
FROM codes AS c
INNER JOIN targets AS t ON c.row_id = t.row_id
INNER JOIN log_ratios AS r ON c.value_id = r.value_id AND t.class_id = r.class_id
