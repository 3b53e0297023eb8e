-- Each distinct row's bits: one for every power of two in its row count, so 5 rows are a bit of weight 1 and a bit of
-- weight 4. Words are numbered within a row group, which is the bits of one class and one power.
-- One row per distinct row and bit.
-- Distributed windows: numbered.
-- Reads: distinct_rows, series.
WITH powers AS (
    SELECT n, shift_left(1, least(n, $WORD_BITS - 1)) AS rows_per_bit FROM series
),

numbered AS (
    SELECT
        r.row_id,
        r.class_id * $POWER_SPAN + w.n AS row_group,
        row_number() OVER (PARTITION BY r.class_id, w.n ORDER BY r.row_id) - 1 AS bit_index
    FROM distinct_rows AS r
    CROSS JOIN powers AS w
    WHERE w.rows_per_bit <= (SELECT max(m.row_count) FROM distinct_rows AS m) AND (r.row_count & w.rows_per_bit) <> 0
)

SELECT
    row_id,
    row_group,
    cast(floor(bit_index / $WORD_BITS) AS INTEGER) AS word,
    shift_left(1, bit_index % $WORD_BITS) AS mask
FROM numbered
