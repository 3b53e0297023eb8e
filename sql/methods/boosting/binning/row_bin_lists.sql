-- Each row's bins as one list, of their indexes in an array that starts with bin 0.
-- One row per training or validation row, identified by its shuffle rank.
-- Reads: feature_bins, fit_rows, row_codes.
SELECT r.shuffle_rank AS row_id, list(cast(coalesce(b.bin_index, 0) + 1 AS BIGINT)) AS bin_indexes
FROM row_codes AS c
INNER JOIN fit_rows AS r ON c.row_id = r.row_id
LEFT JOIN feature_bins AS b ON c.value_id = b.value_id AND c.sub_bin = b.sub_bin
GROUP BY r.shuffle_rank
