-- The bit field of `packed_bins` that holds each attribute's bin ordinal. If the words cannot hold all attributes,
-- those with the highest gain get a field.
-- One row per attribute that has a field.
-- Reads: gains, kinds. Parameters: word_count.
WITH ranked AS (
    SELECT attribute_id, cast(row_number() OVER (ORDER BY gain DESC, attribute_id ASC) - 1 AS INTEGER) AS field_index
    FROM gains
),

fields AS (
    SELECT
        attribute_id,
        field_index // $ORDINALS_PER_WORD AS word,
        field_index % $ORDINALS_PER_WORD * $ORDINAL_BITS AS bit_offset
    FROM ranked
    WHERE field_index < $ORDINALS_PER_WORD * $word_count
)

SELECT
    f.attribute_id,
    k.is_binned AS is_ordered,
    f.word,
    f.bit_offset,
    CASE WHEN f.word = $word_index THEN shift_left($MAX_ORDINAL, f.bit_offset) ELSE 0 END AS mask__word
FROM fields AS f
INNER JOIN kinds AS k ON f.attribute_id = k.attribute_id
