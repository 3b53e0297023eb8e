-- The nearest pattern, its distance, and the weight of its vote.
-- One row per query row.
-- Reads: votes. Parameters: distance_decay.
SELECT
    row_id, min(nearest_key) // $PATTERN_SPAN AS distance, min(nearest_key) % $PATTERN_SPAN AS pattern_id,
    vote_weight(min(nearest_key) // $PATTERN_SPAN, $distance_decay) AS weight
FROM votes
GROUP BY row_id
