-- The CSV file that PostgreSQL's COPY wrote, as text. Only an unquoted empty field is NULL.
-- One row per record of the file.
-- Parameters: buffer_bytes, path, types.
SELECT *
FROM read_csv(
    $path, auto_detect = false, header = true, columns = {$types}, delim = ',', quote = '"', escape = '"',
    new_line = '\n', allow_quoted_nulls = false, parallel = false, max_line_size = $buffer_bytes,
    buffer_size = $buffer_bytes
)
