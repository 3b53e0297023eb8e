-- For each class and two attributes, the pair with the highest log-likelihood ratio. Thousands are tested, so it needs
-- 12 nats, and each condition must add 6 to the other's: both are rare by chance.
-- One row per pair kept.
-- Reads: conditions, pairs. Parameters: max_pairs.
WITH ranked AS (
    SELECT
        p.*,
        row_number() OVER (
            PARTITION BY p.class_id, a.attribute_id, b.attribute_id
            ORDER BY p.log_ratio DESC, p.first_id ASC, p.second_id ASC
        ) AS rank
    FROM pairs AS p
    INNER JOIN conditions AS a ON p.first_id = a.condition_id
    INNER JOIN conditions AS b ON p.second_id = b.condition_id
    INNER JOIN pairs AS f ON p.first_id = f.first_id AND f.second_id = 0 AND p.class_id = f.class_id
    INNER JOIN pairs AS s ON p.second_id = s.first_id AND s.second_id = 0 AND p.class_id = s.class_id
    WHERE p.log_ratio >= greatest(12, f.log_ratio + 6, s.log_ratio + 6)
)

SELECT first_id, second_id, third_id, class_id, support, rate, prior, log_ratio
FROM ranked
WHERE rank = 1
ORDER BY log_ratio DESC, class_id ASC, first_id ASC, second_id ASC
LIMIT $max_pairs
