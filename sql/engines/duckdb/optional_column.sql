-- The text of the input's column of this name, or a default if there is none. The row number comes first in the list,
-- and keeps it from being empty.
-- A fragment: one expression.
-- Parameters: default, name.
list_extract(
    [unpack(cast(COLUMNS(lambda c: c = 'awps_row_id' OR lower(trim(c)) = lower(trim($name))) AS VARCHAR)), $default], 2
)
