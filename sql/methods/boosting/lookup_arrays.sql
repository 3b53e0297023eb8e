-- A small table as arrays.
-- One row per lookup table.
-- Reads: lookup_rows. Parameters: arrays.
SELECT $arrays FROM lookup_rows
