-- Feature sampling: the splits that each tree may choose from. It expects 12 of any attribute, 28 of attributes that
-- have gained so far, and 40 that were chosen recently. One systematic sample is dealt to the trees in turn. A tree's
-- candidates are the bits of one word, and repeat if they are few. Some trees must start with a pair of `interactions`.
-- One row per tree and candidate.
-- Reads: all_splits, gains, interactions, recent_gains, series, trees. Parameters: candidates_per_depth, forced_trees,
-- trees_per_round.
WITH weights AS (
    SELECT
        s.split_id,
        quantize(s.sampling_weight) AS base_weight,
        quantize(sqrt(sum(coalesce(r.gain, 0)) OVER (PARTITION BY s.attribute_id) + g.gain) * s.sampling_weight)
            AS attribute_weight,
        quantize(sqrt(coalesce(r.gain, 0))) AS split_weight
    FROM all_splits AS s
    INNER JOIN gains AS g ON s.attribute_id = g.attribute_id
    LEFT JOIN recent_gains AS r ON s.split_id = r.split_id
),

totals AS (
    SELECT
        sum(base_weight) + 1e-9 AS base_weight,
        sum(attribute_weight) + 1e-9 AS attribute_weight,
        sum(split_weight) + 1e-9 AS split_weight
    FROM weights
),

expectations AS (
    SELECT
        w.split_id,
        quantize($trees_per_round * least(
            12 * w.base_weight / t.base_weight + 28 * w.attribute_weight / t.attribute_weight
            + 40 * w.split_weight / t.split_weight,
            0.95
        )) AS expected
    FROM weights AS w
    CROSS JOIN totals AS t
),

running AS (
    SELECT
        e.split_id, e.expected,
        (t.tree_seed % 65536) / 1024 + sum(e.expected) OVER (ORDER BY e.split_id ROWS UNBOUNDED PRECEDING) AS cumulative
    FROM expectations AS e
    INNER JOIN trees AS t ON t.tree_id = 0
),

draws AS (
    SELECT
        split_id, cast(floor(cumulative) AS INTEGER) AS last_draw,
        generate_indexes(cast(floor(cumulative) - floor(cumulative - expected) AS INTEGER)) AS draw_index
    FROM running
    WHERE floor(cumulative) > floor(cumulative - expected)
),

ranked AS (
    SELECT
        t.tree_id, t.round_count, d.split_id,
        row_number() OVER (
            PARTITION BY t.tree_id ORDER BY ((t.tree_seed % 999983 + 1) * d.split_id * d.split_id) % 999983, d.split_id
        ) - 1 AS rank,
        count(*) OVER (PARTITION BY t.tree_id) AS drawn_count
    FROM draws AS d
    INNER JOIN trees AS t ON (d.last_draw - d.draw_index + 1) % $trees_per_round = t.tree_id
),

slots AS (
    SELECT
        r.tree_id, r.round_count, r.split_id, s.n // $candidates_per_depth AS depth,
        s.n % $candidates_per_depth AS slot_index
    FROM ranked AS r
    INNER JOIN series AS s ON r.rank = s.n % r.drawn_count AND s.n < $COUNTS_PER_WORD * $COUNT_BITS
)

SELECT
    s.tree_id, s.tree_id AS word_id, coalesce(i.split_id, s.split_id) AS split_id, i.split_id IS NOT NULL AS is_forced,
    cast(
        s.slot_index % $COUNTS_PER_WORD * $COUNT_BITS + s.depth * ($candidates_per_depth // $COUNTS_PER_WORD)
        + s.slot_index // $COUNTS_PER_WORD AS INTEGER
    ) AS bit_offset
FROM slots AS s
LEFT JOIN interactions AS i
    ON
        s.depth = i.depth AND s.slot_index = 0 AND s.tree_id < $forced_trees
        AND (s.round_count * $forced_trees + s.tree_id) % i.pair_count = i.rank
