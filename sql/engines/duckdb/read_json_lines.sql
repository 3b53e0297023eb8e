-- Files that have a JSON object on each line.
-- One row per object.
-- Parameters: options, paths.
SELECT * FROM read_json([$paths], format = 'newline_delimited', records = true, hive_partitioning = false, $options)
