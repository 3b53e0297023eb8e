-- The path to some leaves as text. Of several bounds on one side only the tightest is named, and an equality hides
-- its attribute's other conditions.
-- One row per tree and leaf.
-- Reads: top_leaves, tree_splits.
WITH outcomes AS (
    SELECT l.leaf_index, s.*, shift_right(l.leaf_index, s.depth) & 1 AS outcome
    FROM (SELECT DISTINCT t.tree_id, t.leaf_index FROM top_leaves AS t) AS l
    INNER JOIN tree_splits AS s ON l.tree_id = s.tree_id
),

ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY tree_id, leaf_index, attribute_id, ordering_id, outcome
            ORDER BY (2 * outcome - 1) * max_ordinal, depth
        ) AS tightness,
        max(indicator(max_ordinal IS NULL) * outcome) OVER (PARTITION BY tree_id, leaf_index, attribute_id) = 1
            AS has_equality
    FROM outcomes
)

SELECT
    tree_id,
    leaf_index,
    string_agg(
        CASE WHEN outcome = 1 THEN true_condition ELSE false_condition END, ' and '
        ORDER BY attribute_id, outcome, depth
    ) AS conditions
FROM ranked
WHERE CASE WHEN has_equality THEN max_ordinal IS NULL AND outcome = 1 ELSE max_ordinal IS NULL OR tightness = 1 END
GROUP BY tree_id, leaf_index
