-- The rows of a macro's or an export's source, or an error if a setting changes the meaning of the stages. Python
-- overrides those settings while it runs, and plain SQL cannot.
-- One row per input row.
-- Parameters: rows.
SELECT * FROM ($rows)
WHERE coalesce(error('awps: this SQL cannot run under your setting of ' || CASE
    WHEN current_setting('integer_division') THEN 'integer_division'
    WHEN lower(current_setting('default_order')) LIKE 'desc%' THEN 'default_order'
    WHEN lower(current_setting('default_null_order')) <> 'nulls_last' THEN 'default_null_order'
    WHEN lower(current_setting('default_collation')) NOT IN ('', 'c', 'binary') THEN 'default_collation'
    WHEN NOT current_setting('ieee_floating_point_ops') THEN 'ieee_floating_point_ops'
    WHEN cast(to_timestamp(1e9) AS VARCHAR) NOT LIKE '2001-09-0%' THEN 'Calendar'
END || ': RESET it first'), true)
