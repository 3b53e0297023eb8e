-- An upper bound on the candidates of the next size, without generating them: the pairs of frequent itemsets that share
-- a parent and end in different attributes.
-- One row per call.
-- Reads: frequent.
WITH by_last_attribute AS (
    SELECT parent_id, count(*) AS n FROM frequent
    GROUP BY parent_id, last_attribute
),

by_parent AS (
    SELECT sum(n) * sum(n) - sum(n * n) AS ordered_pairs FROM by_last_attribute
    GROUP BY parent_id
)

SELECT cast(coalesce(sum(ordered_pairs), 0) / 2 AS BIGINT) AS candidate_count
FROM by_parent
