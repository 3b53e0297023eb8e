-- The index of each value's first bin in an array that starts with bin 0.
-- One row per value, and one for the unseen value 0.
-- Reads: domain, feature_bins.
SELECT d.value_id AS lookup_index, cast(coalesce(b.bin_index, 0) + 1 AS BIGINT) AS first_bin
FROM domain AS d
LEFT JOIN feature_bins AS b ON d.value_id = b.value_id AND b.sub_bin = 0
UNION ALL
-- DuckDB cannot report the progress of a statement that has a SELECT with no FROM.
SELECT v.lookup_index, v.first_bin FROM (VALUES (0, 1)) AS v (lookup_index, first_bin)
