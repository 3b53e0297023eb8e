-- The nearest pattern's score is the fraction of bits in which it agrees, and its match count the attributes in which
-- all bits do. A row that had no vote has neither.
-- One row per input row.
-- Reads: attribute_masks, nearest, outliers, patterns, query_rows. Parameters: max_distance, signature_bits,
-- word_count.
WITH pairs AS (
    SELECT n.row_id, n.distance, xor(q.signature__word, p.signature__word) AS xor__word
    FROM nearest AS n
    INNER JOIN query_rows AS q ON n.row_id = q.row_id
    INNER JOIN patterns AS p ON n.pattern_id = p.pattern_id
),

matched AS (
    SELECT p.row_id, min(p.distance) AS distance, cast(count(m.attribute_id) AS INTEGER) AS match_count
    FROM pairs AS p
    LEFT JOIN attribute_masks AS m ON all_over((p.xor__word & m.mask__word) = 0)
    GROUP BY p.row_id
)

SELECT
    o.row_id, m.match_count, 1 - m.distance / $signature_bits AS pattern_score,
    o.is_outlier OR coalesce(m.distance > $max_distance, FALSE) AS is_outlier
FROM outliers AS o
LEFT JOIN matched AS m ON o.row_id = m.row_id
