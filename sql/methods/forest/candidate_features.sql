-- The attributes that each node may split on: a seeded sample of those that vary in it. A node of one class gets none,
-- although its rows' targets differ.
-- One row per node and attribute.
-- Reads: bit_fields, node_rows. Parameters: max_features, seed, word_count.
WITH varying_bits AS (
    SELECT
        node,
        hash_seeded($seed, node) AS salt,
        bit_or(packed_bins__word) - bit_and(packed_bins__word) AS varies__word
    FROM node_rows
    GROUP BY node
    HAVING min(class_id) < max(class_id)
),

drawn AS (
    SELECT
        s.node,
        f.attribute_id,
        -- There are no ties, and DuckDB is slow to filter on row_number().
        rank() OVER (
            PARTITION BY s.node ORDER BY hash_seeded(s.salt, f.attribute_id) * $ATTRIBUTE_SPAN + f.attribute_id
        ) AS draw_rank
    FROM varying_bits AS s
    CROSS JOIN bit_fields AS f
    WHERE sum_over(s.varies__word & f.mask__word) > 0
)

SELECT d.node, f.*
FROM drawn AS d
INNER JOIN bit_fields AS f ON d.attribute_id = f.attribute_id
WHERE d.draw_rank <= $max_features
