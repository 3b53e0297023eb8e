-- A greedy tree misses two attributes that matter only together. This tests every pair, with one balanced split of each
-- attribute, on bitmaps of a sample: the contrast of the four cells' fractions of odd classes, over its standard error.
-- One row per depth (0 and 1) of each significant pair, up to `max_pairs`. They are ranked from 0.
-- Reads: all_splits, feature_bins, row_codes, shuffle. Parameters: cell_count, max_pairs, sample_rows.
WITH ranked_splits AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY attribute_id ORDER BY sampling_weight DESC, abs(2 * split_id - id_range) ASC, split_id ASC
        ) AS rank
    FROM (
        SELECT
            a.*,
            min(a.split_id) OVER (PARTITION BY a.attribute_id) + max(a.split_id) OVER (PARTITION BY a.attribute_id)
                AS id_range
        FROM all_splits AS a
        WHERE a.ordering_id = 0
    ) AS s
),

sample AS (
    SELECT
        row_id, class_id % 2 AS is_odd,
        row_number() OVER (PARTITION BY class_id % 2 ORDER BY shuffle_rank) AS row_index
    FROM shuffle
    WHERE shuffle_rank <= $sample_rows
),

bitmaps AS (
    SELECT
        s.split_id, r.is_odd, r.row_index // $WORD_BITS AS word_id,
        bit_or(shift_left(indicator(b.bin_index BETWEEN s.min_ordinal AND s.max_ordinal), r.row_index % $WORD_BITS))
            AS bits
    FROM row_codes AS c
    INNER JOIN sample AS r ON c.row_id = r.row_id
    INNER JOIN ranked_splits AS s ON c.attribute_id = s.attribute_id AND s.rank = 1
    LEFT JOIN feature_bins AS b ON c.value_id = b.value_id AND c.sub_bin = b.sub_bin
    GROUP BY s.split_id, r.is_odd, r.row_index // $WORD_BITS
),

class_sizes AS (
    SELECT is_odd, count(*) AS row_count FROM sample
    GROUP BY is_odd
),

pair_counts AS (
    SELECT
        a.split_id AS first_id, b.split_id AS second_id, a.is_odd,
        sum(popcount(a.bits)) AS first_rows, sum(popcount(b.bits)) AS second_rows,
        sum(popcount(a.bits & b.bits)) AS both_rows
    FROM bitmaps AS a
    INNER JOIN bitmaps AS b ON a.is_odd = b.is_odd AND a.word_id = b.word_id AND a.split_id < b.split_id
    GROUP BY a.split_id, b.split_id, a.is_odd
),

class_cells AS (
    SELECT
        p.first_id, p.second_id, p.is_odd,
        1.0 * CASE $cell_index
            WHEN 0 THEN p.both_rows
            WHEN 1 THEN p.first_rows - p.both_rows
            WHEN 2 THEN k.row_count - p.first_rows - p.second_rows + p.both_rows
            ELSE p.second_rows - p.both_rows
        END AS rows__cell
    FROM pair_counts AS p
    INNER JOIN class_sizes AS k ON p.is_odd = k.is_odd
),

cells AS (
    SELECT first_id, second_id, sum(rows__cell) AS rows__cell, sum(is_odd * rows__cell) AS odd_rows__cell
    FROM class_cells
    GROUP BY first_id, second_id
),

tests AS (
    SELECT
        first_id, second_id,
        sum_over((1 - 2 * ($cell_index % 2)) * odd_rows__cell / rows__cell) AS contrast,
        sum_over(odd_rows__cell) / sum_over(rows__cell) AS odd_share,
        sum_over(1 / rows__cell) AS inverse_rows
    FROM cells
    WHERE all_over(rows__cell >= 10)
),

pairs AS (
    SELECT
        first_id, second_id, count(*) OVER () AS significant_count,
        row_number() OVER (ORDER BY quantize(contrast * contrast / inverse_rows) DESC, first_id ASC, second_id ASC) - 1
            AS rank
    FROM tests
    WHERE contrast * contrast > 25 * odd_share * (1 - odd_share) * inverse_rows + 1e-9
)

SELECT
    p.rank, least(p.significant_count, $max_pairs) AS pair_count, d.depth,
    CASE WHEN d.depth = 0 THEN p.first_id ELSE p.second_id END AS split_id
FROM pairs AS p
CROSS JOIN (VALUES (0), (1)) AS d (depth)
WHERE p.rank < $max_pairs
