-- Every split that a tree may use. It tests whether a bin's ordinal is in a range: up to a threshold, or equal to
-- one category's. The `sampling_weight`s of an attribute sum to 1.
-- One row per split.
-- Reads: bin_orderings.
WITH ranges AS (
    SELECT
        *,
        CASE WHEN is_ordered THEN 0 ELSE ordinal END AS min_ordinal,
        CASE WHEN is_ordered THEN 1.0 ELSE floor(sqrt(row_count + 1)) END AS size,
        max(ordinal) OVER (PARTITION BY attribute_id, ordering_id) AS last_ordinal,
        count(*) OVER (PARTITION BY attribute_id, ordering_id) AS bin_count
    FROM bin_orderings
),

weighted AS (
    SELECT *, quantize_fine(size / sum(size) OVER (PARTITION BY attribute_id, indicator(ordering_id = 0))) AS weight
    FROM ranges
    WHERE ordinal < last_ordinal OR (NOT is_ordered AND bin_count > 2)
)

SELECT
    cast(row_number() OVER (ORDER BY attribute_id, ordering_id, ordinal) AS INTEGER) AS split_id,
    attribute_id,
    ordering_id,
    min_ordinal,
    ordinal AS max_ordinal,
    weight / sum(weight) OVER (PARTITION BY attribute_id) AS sampling_weight
FROM weighted
