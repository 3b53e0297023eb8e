-- The partition and the signature of each row whose neighbors are searched.
-- One row per such row.
-- Reads: leaf_rows, row_signatures. Parameters: word_count.
SELECT r.row_id, r.node, s.signature__word
FROM leaf_rows AS r
INNER JOIN row_signatures AS s ON r.row_id = s.row_id
