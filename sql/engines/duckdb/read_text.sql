-- A delimited file, read as text. Nothing is detected, so a ragged row is an error instead of being skipped.
-- One row per record of the file.
-- Parameters: allow_quoted_nulls, delimiter, null_texts, path, types.
SELECT *
FROM read_csv(
    $path, auto_detect = false, header = false, delim = $delimiter, quote = '"', escape = '"', new_line = '\n',
    columns = {$types}, strict_mode = true, max_line_size = $MAX_LINE_BYTES, buffer_size = 2 * $MAX_LINE_BYTES,
    hive_partitioning = false, nullstr = [$null_texts], allow_quoted_nulls = $allow_quoted_nulls
)
