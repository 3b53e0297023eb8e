-- A hash of each row's cells in the columns that are not excluded, and the length of its free text.
-- One row per row of `candidates`.
-- Parameters: candidates, columns, input, kinds.
SELECT
    row_id,
    md5(array_to_string(list_select(raw_values, indexes), chr(31))) AS digest,
    coalesce(list_sum(list_transform(list_select(raw_values, text_indexes), LAMBDA t: length(t))), 0) AS text_length
FROM (
    SELECT awps_row_id AS row_id, [unpack(coalesce(cast(COLUMNS(*) AS VARCHAR) COLLATE "C", ''))] AS raw_values
    FROM $input
    WHERE awps_row_id IN (SELECT c.row_id FROM $candidates AS c)
)
CROSS JOIN (
    SELECT
        list(c.column_index ORDER BY c.attribute_id) AS indexes,
        list(c.column_index) FILTER (c.kind IS NOT NULL) AS text_indexes
    FROM $columns AS c
    INNER JOIN $kinds AS k ON c.attribute_id = k.attribute_id AND k.exclusion_reason IS NULL
)
