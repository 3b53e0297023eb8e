-- The bitmap of all rows. A chunk has the class of its row group, and the number of rows that each bit represents.
-- One row per chunk.
-- Reads: item_bitmaps. Parameters: word_count.
SELECT
    chunk,
    cast(shift_right(chunk % shift_left(1, $ROW_GROUP_BITS), $POWER_BITS) AS INTEGER) AS class_id,
    shift_left(1, chunk % $POWER_SPAN) AS rows_per_bit,
    bits__word
FROM item_bitmaps
WHERE itemset_id = 0
