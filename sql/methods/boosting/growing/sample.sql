-- Gradient-based row sampling. Each tree rounds a row's scaled gradient at random to a whole number of units, which
-- leaves out most rows of a small gradient. Of many classes, a tree sees one randomly signed sum of gradients, in which
-- two classes are sure to differ in sign.
-- One row per tree and sampled row, with the row's bins.
-- Reads: class_counts, gradient_scale, gradients, row_bins, trees. Parameters: bin_count, class_count, tree_count,
-- unpivot_trees.
WITH class_hashes AS (
    SELECT
        k.class_id, hash_seeded(t.tree_seed, k.class_id) // 64 AS sign_bits,
        k.class_id + t.tree_seed % 65536 AS rotation
    FROM class_counts AS k
    INNER JOIN trees AS t ON t.tree_id = 0
),

signs AS (
    SELECT
        class_id,
        CASE (rotation + $tree_index) % $class_count
            WHEN 0 THEN 1.0 WHEN 1 THEN -1.0 ELSE 2 * (shift_right(sign_bits, $tree_index) & 1) - 1
        END AS sign__tree
    FROM class_hashes
),

sums AS (
    SELECT g.row_id, sum(s.sign__tree * g.negative_gradient_0) AS gradient__tree
    FROM gradients AS g
    INNER JOIN signs AS s ON g.class_id = s.class_id
    GROUP BY g.row_id
),

draws AS (
    SELECT s.*, c.sampling_scale, mix_bits(linear_congruence(s.row_id + t.tree_seed)) / $HASH_SPAN AS uniform_draw
    FROM sums AS s
    CROSS JOIN gradient_scale AS c
    INNER JOIN trees AS t ON t.tree_id = 0
),

rounded AS (
    SELECT
        row_id, tree_id,
        cast(floor(
            gradient * sampling_scale + fractional_part(uniform_draw * (1 + 2 * tree_id) + tree_id * 0.618)
        ) AS BIGINT) AS units
    FROM (SELECT d.row_id, d.sampling_scale, d.uniform_draw, $unpivot_trees FROM draws AS d) AS tree_rows
)

SELECT r.tree_id, r.units, cast(r.tree_id * ($bin_count + 1) AS BIGINT) AS mask_offset, b.*
FROM rounded AS r
INNER JOIN row_bins AS b ON r.row_id = b.row_id
WHERE r.units <> 0
