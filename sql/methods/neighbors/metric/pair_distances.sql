-- For some probe rows and the nearest neighbors of each: the distance that each group of splits adds.
-- One row per pair of rows and split group.
-- Reads: row_signatures, shuffle, split_bits. Parameters: word_count.
WITH labeled AS (
    SELECT cast(d.shuffle_rank AS INTEGER) AS shuffle_rank, d.class_id, s.signature__word
    FROM row_signatures AS s
    INNER JOIN shuffle AS d ON s.row_id = d.row_id
),

ranked AS (
    SELECT
        p.shuffle_rank AS probe_id,
        o.shuffle_rank AS neighbor_id,
        row_number() OVER (
            PARTITION BY p.shuffle_rank
            ORDER BY sum_over(popcount(xor(p.signature__word, o.signature__word))) * $RANK_SPAN + o.shuffle_rank
        ) AS neighbor_rank
    FROM labeled AS p
    CROSS JOIN labeled AS o
    WHERE p.shuffle_rank <= $PROBE_ROWS AND p.shuffle_rank <> o.shuffle_rank
),

pairs AS (
    SELECT
        r.probe_id, cast($PROBE_NEIGHBORS * r.probe_id + r.neighbor_rank AS INTEGER) AS pair_id,
        indicator(p.class_id = o.class_id) AS is_same_class, xor(p.signature__word, o.signature__word) AS xor__word
    FROM ranked AS r
    INNER JOIN labeled AS p ON r.probe_id = p.shuffle_rank
    INNER JOIN labeled AS o ON r.neighbor_id = o.shuffle_rank
    WHERE r.neighbor_rank <= $PROBE_NEIGHBORS
),

group_masks AS (
    SELECT
        split_group, split_group = min(split_group) OVER () AS is_first, 12 / sum(sum(mismatch_rate)) OVER () AS scale,
        bit_or(CASE WHEN word = $word_index THEN bit ELSE 0 END) AS mask__word
    FROM split_bits
    GROUP BY split_group
)

SELECT
    p.probe_id, p.pair_id, p.is_same_class, g.split_group,
    g.scale * sum_over(popcount(p.xor__word & g.mask__word)) AS distance
FROM pairs AS p
CROSS JOIN group_masks AS g
WHERE g.is_first OR any_over((p.xor__word & g.mask__word) <> 0)
