-- Information gain, and the AWPS attribute score: the table's score minus the mean, over the attribute's values, of
-- frequency times score.
-- One row per attribute.
-- Reads: entropy, value_entropies.
SELECT
    v.attribute_id,
    count(*) AS value_count,
    greatest(min(e.entropy) - sum(v.row_count * v.entropy) / sum(v.row_count), 0) AS information_gain,
    min(e.score) - sum(v.row_count * v.score) / sum(v.row_count) / count(*) AS asr
FROM value_entropies AS v
CROSS JOIN entropy AS e
GROUP BY v.attribute_id
