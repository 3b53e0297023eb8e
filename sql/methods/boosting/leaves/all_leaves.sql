-- The leaf values that a round fits, numbered from 1 by class, then leaf, then tree, in the shape of directions.sql.
-- One row per output class, tree and leaf.
-- Reads: series. Parameters: class_count, first_class_id, leaf_count, pass_count, trees_per_round.
WITH indexes AS (
    SELECT a.n * $SERIES_LENGTH + b.n AS n
    FROM series AS a
    CROSS JOIN series AS b
    WHERE a.n * $SERIES_LENGTH < $CLASS_SPAN
)

SELECT
    cast((k.n * $leaf_count + l.n) * $trees_per_round + t.n + 1 AS BIGINT) AS leaf_id,
    0.0 AS leaf_value__pass, 0.0 AS direction__pass, 1.0 AS residual_norm__pass
FROM indexes AS k
CROSS JOIN series AS t
CROSS JOIN indexes AS l
WHERE k.n <= $class_count - $first_class_id AND t.n < $trees_per_round AND l.n < $leaf_count
