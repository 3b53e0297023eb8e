-- The thresholds inside bins that some split uses. The encoder need not search the others.
-- One row per value and threshold.
-- Reads: all_splits, feature_bins, splits, sub_bin_thresholds.
SELECT t.value_id, t.sub_bin, t.threshold
FROM sub_bin_thresholds AS t
INNER JOIN feature_bins AS b ON t.value_id = b.value_id AND t.sub_bin = b.sub_bin
WHERE b.bin_index - 1 IN (
    SELECT a.max_ordinal FROM all_splits AS a
    INNER JOIN splits AS s ON a.split_id = s.split_id
    WHERE a.ordering_id = 0
)
