-- Adds each tree's next split: the candidate that most raises the sum over leaves of G^2 / (N + l2_regularization). G
-- sums the units of the gradients, and N their absolute values, which is about twice the Hessian. One sum counts the
-- units of four candidates, in the fields of a word. Gain and bit offset share one integer, for one `max`.
-- One row per tree and depth so far. `chosen_mask` has the bits of the tree's splits down to that depth.
-- Reads: count_fields, gradient_scale, levels, sample. Parameters: column_count, unpivot_columns.
WITH trees AS (
    SELECT
        tree_id, max(depth) + 1 AS depth, max(chosen_mask) AS chosen_mask, max(forced_depth) AS forced_depth,
        cast((max(depth) + 1) * $column_count % $COUNT_BITS AS INTEGER) AS first_bit
    FROM levels
    GROUP BY tree_id
),

histograms AS (
    SELECT
        s.tree_id, s.is_positive, s.outcomes & t.chosen_mask AS leaf,
        cast(sum(s.units) AS BIGINT) AS leaf_units,
        cast(sum(s.units * (shift_right(s.outcomes, t.first_bit + $column_index) & $COUNT_UNITS)) AS BIGINT)
            AS counts__column
    FROM sample AS s
    INNER JOIN trees AS t ON s.tree_id = t.tree_id
    GROUP BY s.tree_id, s.is_positive, s.outcomes & t.chosen_mask
),

leaves AS (
    SELECT
        tree_id,
        1.0 * sum(leaf_units) AS n,
        1.0 * sum(CASE WHEN is_positive THEN leaf_units ELSE -leaf_units END) AS g,
        max(CASE WHEN is_positive THEN counts__column ELSE 0 END) AS positives__column,
        max(CASE WHEN is_positive THEN 0 ELSE counts__column END) AS negatives__column
    FROM histograms
    GROUP BY tree_id, leaf
),

true_sides AS (
    SELECT
        l.tree_id, l.n, l.g, f.first_bit + l.column_index AS bit_offset, c.split_l2_regularization AS l2,
        shift_right(l.positives, f.first_bit) & $MAX_COUNT AS positive_units,
        shift_right(l.negatives, f.first_bit) & $MAX_COUNT AS negative_units
    FROM (SELECT u.tree_id, u.n, u.g, $unpivot_columns FROM leaves AS u) AS l
    CROSS JOIN count_fields AS f
    CROSS JOIN gradient_scale AS c
),

split_gains AS (
    SELECT
        tree_id,
        bit_offset,
        sum(floor(1024 * (
            compute_leaf_gain(positive_units - negative_units, positive_units + negative_units, l2)
            + compute_leaf_gain(g - positive_units + negative_units, n - positive_units - negative_units, l2)
            - compute_leaf_gain(g, n, l2)
        ))) AS gain
    FROM true_sides
    WHERE positive_units + negative_units > 0 AND positive_units + negative_units < n
    GROUP BY tree_id, bit_offset
),

best AS (
    SELECT
        g.tree_id, max(cast(greatest(g.gain, 0) AS BIGINT) * $ORDINAL_SPAN + g.bit_offset + t.first_bit) AS argmax_key
    FROM split_gains AS g
    INNER JOIN trees AS t ON g.tree_id = t.tree_id
    WHERE CASE WHEN t.depth < t.forced_depth THEN g.bit_offset = 0 ELSE g.gain > 0 END
    GROUP BY g.tree_id
)

SELECT l.tree_id, l.depth, l.bit_offset, l.gain, l.chosen_mask, l.forced_depth FROM levels AS l
UNION ALL
SELECT
    t.tree_id,
    t.depth,
    cast(b.argmax_key % $ORDINAL_SPAN AS INTEGER) AS bit_offset,
    b.argmax_key // $ORDINAL_SPAN AS gain,
    t.chosen_mask | coalesce(shift_left(1, b.argmax_key % $ORDINAL_SPAN), 0) AS chosen_mask,
    t.forced_depth
FROM trees AS t
LEFT JOIN best AS b ON t.tree_id = b.tree_id
