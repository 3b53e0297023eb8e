-- The elements of a one-dimensional PostgreSQL array, parsed from its text.
-- A fragment: one expression.
-- Parameters: text.
list_transform(
    regexp_extract_all($text[2:-2], '"(?:[^"\\]|\\.)*"|[^,]+'),
    lambda e: CASE WHEN e[1] = '"' THEN regexp_replace(e[2:-2], '\\(.)', '\1', 'g') ELSE nullif(e, 'NULL') END
)
