-- The `top_k` patterns of each row's partition that are nearest to it, by Hamming distance.
-- One row per query row and near pattern.
-- Reads: attribute_masks, patterns, query_rows. Parameters: is_bounded, signature_bits, top_k, word_count.
WITH ranked AS (
    SELECT
        q.row_id,
        p.pattern_id,
        row_number() OVER (
            PARTITION BY q.row_id
            ORDER BY
                cast(sum_over(popcount(xor(q.signature__word, p.signature__word))) AS INTEGER) * $PATTERN_SPAN
                + p.pattern_id
        ) AS rank
    FROM query_rows AS q
    INNER JOIN patterns AS p
        ON CASE
            WHEN $is_bounded THEN sum_over(popcount(xor(q.signature__word, p.signature__word))) <= q.max_distance
            ELSE q.node = p.node
        END
),

pairs AS (
    SELECT
        r.row_id, r.rank, p.pattern_id, p.class_id, p.row_count, xor(q.signature__word, p.signature__word) AS xor__word
    FROM ranked AS r
    INNER JOIN query_rows AS q ON r.row_id = q.row_id
    INNER JOIN patterns AS p ON r.pattern_id = p.pattern_id
    WHERE r.rank <= $top_k
)

SELECT
    p.row_id, p.rank, p.pattern_id, p.class_id, p.row_count, p.xor__word,
    cast(sum(indicator(m.attribute_id IS NOT NULL AND all_over((p.xor__word & m.mask__word) = 0))) AS INTEGER)
        AS match_count,
    1 - sum_over(popcount(p.xor__word)) / $signature_bits AS pattern_score
FROM pairs AS p
LEFT JOIN attribute_masks AS m ON TRUE
GROUP BY p.row_id, p.rank, p.pattern_id, p.class_id, p.row_count, p.xor__word
