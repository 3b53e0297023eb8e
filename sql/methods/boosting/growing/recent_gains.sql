-- The gain of each split in the rounds so far. Each round multiplies the earlier ones by `decay`.
-- One row per split that was chosen.
-- Reads: new_splits, previous_gains. Parameters: decay.
SELECT split_id, sum(gain) AS gain
FROM (
    SELECT p.split_id, quantize($decay * p.gain) AS gain FROM previous_gains AS p
    UNION ALL
    SELECT s.split_id, s.gain FROM new_splits AS s
) AS gains
GROUP BY split_id
