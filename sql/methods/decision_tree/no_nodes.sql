-- The `nodes` of a tree that is one leaf.
-- One row per node that splits, so none.
-- Reads: bit_fields. Parameters: word_count.
SELECT cast(0 AS BIGINT) AS node, attribute_id, mask__word, cast(0 AS BIGINT) AS low, cast(0 AS BIGINT) AS high
FROM bit_fields
WHERE false
