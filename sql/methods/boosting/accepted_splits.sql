-- A round's splits, unless it was rejected. Its trees and words are numbered after those of the earlier rounds.
-- One row per tree and depth.
-- Reads: new_splits, progress. Parameters: trees_per_round.
SELECT
    cast(p.tree_count - $trees_per_round + s.tree_id AS INTEGER) AS tree_id,
    s.depth, s.split_id, s.attribute_id,
    cast((p.tree_count - $trees_per_round) // $TREES_PER_WORD + s.word_id AS INTEGER) AS word_id,
    s.bit_offset
FROM new_splits AS s
CROSS JOIN progress AS p
WHERE p.step_size > 0
