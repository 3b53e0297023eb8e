-- Every pattern of a row's partition votes, with a weight that decays with the Hamming distance.
-- `nearest_key` packs the least distance and its pattern into one integer.
-- One row per query row and class.
-- Reads: class_counts, query_rows. Parameters: distance_decay, is_partitioned, word_count.
WITH pairs AS (
    SELECT q.row_id, c.*, sum_over(popcount(xor(q.signature__word, c.signature__word))) AS distance
    FROM query_rows AS q
    INNER JOIN class_counts AS c ON CASE WHEN $is_partitioned THEN q.node = c.node ELSE TRUE END
),

weighted AS (
    SELECT *, vote_weight(distance, $distance_decay) AS weight FROM pairs
)

SELECT
    row_id, class_id, min(cast(distance AS INTEGER) * $PATTERN_SPAN + pattern_id) AS nearest_key,
    sum(weight * row_count) AS total_weight, sum(weight * observed) AS observed, sum(weight * expected) AS expected
FROM weighted
GROUP BY row_id, class_id
