-- A tree's Shapley values, estimated from two orders of its attributes: by first split, and the reverse. An attribute
-- gets the change in the tree's conditional mean when it joins those before it. Each order sums to the leaf's logit
-- less the tree's mean, which is attribute 0's. `mask` has the bits of the splits that a mean is conditional on.
-- One row per tree, attribute and mean in its weighted sum.
-- Reads: leaf_values, tree_splits.
WITH attributes AS (
    SELECT tree_id, attribute_id, cast(sum(shift_left(1, depth)) AS INTEGER) AS own_bits, min(depth) AS first_depth
    FROM tree_splits
    GROUP BY tree_id, attribute_id
),

ordered AS (
    SELECT
        tree_id, attribute_id, own_bits,
        sum(own_bits) OVER (PARTITION BY tree_id ORDER BY first_depth ASC) AS forward_bits,
        sum(own_bits) OVER (PARTITION BY tree_id ORDER BY first_depth DESC) AS reverse_bits
    FROM attributes
)

SELECT
    o.tree_id,
    o.attribute_id,
    cast(CASE WHEN v.is_forward THEN o.forward_bits ELSE o.reverse_bits END - v.is_before * o.own_bits AS INTEGER)
        AS mask,
    0.5 - v.is_before AS weight
FROM ordered AS o
CROSS JOIN (VALUES (TRUE, 0), (TRUE, 1), (FALSE, 0), (FALSE, 1)) AS v (is_forward, is_before)
UNION ALL
SELECT DISTINCT tree_id, 0 AS attribute_id, 0 AS mask, 1.0 AS weight FROM leaf_values
