-- The best split of every node of a level: the one that maximizes sum(target)^2 / n, summed over the classes and both
-- children. With a one-hot target, that is the Gini criterion.
-- `node_rows` has a row per training row and class with a target, and `n` counts each training row once. With two
-- classes, the targets of the second alone select the same split.
-- If `is_weighted`, a one-hot target is the row's weight, and replaces `n` in all but the test of `min_leaf_rows`.
-- A split sends the bin ordinals from `low` to `high` to the left child: all up to a bin, or one category.
-- One row per node that can be split.
-- Reads: bit_fields, candidate_features, node_rows. Parameters: class_count, has_features_per_node, is_weighted,
-- min_leaf_rows, word_count.
WITH targets AS (
    SELECT
        m.*,
        CASE WHEN $is_weighted THEN m.target ELSE m.n END AS weight,
        CASE WHEN $class_count = 2 THEN 0 ELSE m.class_id END AS class_key,
        CASE WHEN $class_count = 2 THEN m.target * (m.class_id - 1) ELSE m.target END AS target_sum
    FROM node_rows AS m
),

keyed_features AS (
    SELECT
        *, indicator(is_ordered) * $SPLIT_SPAN + ($ATTRIBUTE_SPAN - 1 - attribute_id) * $ORDINAL_SPAN AS feature_key
    FROM candidate_features
),

-- Class, is_ordered, attribute and bin ordinal are packed into one integer, the fastest key to group by.
histograms AS (
    SELECT
        m.node,
        cast(
            m.class_key * $SPLIT_KEY_SPAN + f.feature_key
            + shift_right(sum_over(m.packed_bins__word & f.mask__word), f.bit_offset) AS INTEGER
        ) AS histogram_key,
        sum(m.n) AS n,
        CASE WHEN $is_weighted THEN sum(m.weight) ELSE sum(m.n) END AS weight,
        sum(m.target_sum) AS target_sum
    FROM targets AS m
    INNER JOIN keyed_features AS f ON CASE WHEN $has_features_per_node THEN m.node = f.node ELSE TRUE END
    GROUP BY 1, 2
),

by_class AS (
    SELECT
        node,
        histogram_key // $SPLIT_KEY_SPAN AS class_key,
        histogram_key % $SPLIT_KEY_SPAN AS split_key,
        n,
        weight,
        target_sum,
        CASE
            WHEN $class_count = 2 THEN 0
            ELSE sum(target_sum) OVER (
                PARTITION BY node, histogram_key // $ORDINAL_SPAN ORDER BY histogram_key ROWS UNBOUNDED PRECEDING
            )
        END AS running_sum
    FROM histograms
),

class_totals AS (
    SELECT node, class_key, sum(n) AS n, sum(weight) AS weight, sum(target_sum) AS target_sum FROM targets
    GROUP BY node, class_key
),

node_totals AS (
    SELECT node, sum(n) AS n, sum(weight) AS weight, sum(target_sum * target_sum) AS squares FROM class_totals
    GROUP BY node
),

-- How each child's sum of squares changes when a bin moves to the left child.
bin_increments AS (
    SELECT
        b.node,
        b.split_key,
        sum(b.n) AS n,
        CASE WHEN $is_weighted THEN sum(b.weight) ELSE sum(b.n) END AS weight,
        sum(b.target_sum) AS target_sum,
        sum(
            b.target_sum
            * CASE WHEN b.split_key >= $SPLIT_SPAN THEN 2 * b.running_sum - b.target_sum ELSE b.target_sum END
        ) AS squares,
        sum(b.target_sum * t.target_sum) AS cross_product
    FROM by_class AS b
    INNER JOIN class_totals AS t ON b.node = t.node AND b.class_key = t.class_key
    GROUP BY b.node, b.split_key
),

-- The bins of an ordered attribute are cumulative. A category is split off alone.
left_children AS (
    SELECT
        node,
        split_key,
        sum(n) OVER left_bins AS n,
        CASE WHEN $is_weighted THEN sum(weight) OVER left_bins ELSE sum(n) OVER left_bins END AS weight,
        CASE WHEN $class_count = 2 THEN pow(sum(target_sum) OVER left_bins, 2) ELSE sum(squares) OVER left_bins END
            AS squares,
        sum(cross_product) OVER left_bins AS cross_product
    FROM bin_increments
    WINDOW left_bins AS (
        PARTITION BY node, CASE WHEN split_key >= $SPLIT_SPAN THEN -(split_key // $ORDINAL_SPAN) ELSE split_key END
        ORDER BY split_key ROWS UNBOUNDED PRECEDING
    )
),

-- Gain, attribute and bin ordinal are packed into one integer, so that `max` selects a split and breaks ties.
best AS (
    SELECT
        s.node,
        max(
            cast(floor(
                1e9 / t.weight * (
                    s.squares / s.weight + (t.squares - 2 * s.cross_product + s.squares) / (t.weight - s.weight)
                    - t.squares / t.weight
                ) + 0.5
            ) + 1 AS BIGINT) * $SPLIT_SPAN + s.split_key % $SPLIT_SPAN
        ) AS argmax_key
    FROM left_children AS s
    INNER JOIN node_totals AS t ON s.node = t.node
    WHERE s.n >= $min_leaf_rows AND t.n - s.n >= $min_leaf_rows
    GROUP BY s.node
)

SELECT
    b.node,
    f.attribute_id,
    f.mask__word,
    shift_left(CASE WHEN f.is_ordered THEN 0 ELSE b.argmax_key % $ORDINAL_SPAN END, f.bit_offset) AS low,
    shift_left(b.argmax_key % $ORDINAL_SPAN, f.bit_offset) AS high
FROM best AS b
INNER JOIN bit_fields AS f ON $ATTRIBUTE_SPAN - 1 - (b.argmax_key % $SPLIT_SPAN) // $ORDINAL_SPAN = f.attribute_id
