-- Rows at the root of the partition tree: all of them, or those on which the linear model has low confidence.
-- One row per such row.
-- Reads: confidences, row_signatures. Parameters: keeps_all_rows, max_confidence, word_count.
SELECT s.row_id, cast(1 AS BIGINT) AS node, s.packed_bins__word
FROM row_signatures AS s
WHERE CASE
    WHEN $keeps_all_rows THEN TRUE
    ELSE s.row_id IN (
        SELECT c.row_id FROM confidences AS c
        WHERE c.confidence <= $max_confidence
    )
END
