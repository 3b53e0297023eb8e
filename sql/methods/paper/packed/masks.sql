-- The masks of level d clear d of the attribute groups, in every combination. Two patterns that differ in d attributes
-- are equal under at least one of them.
-- One row per mask.
-- Reads: bit_fields, series. Parameters: selected_count, word_count.
SELECT
    popcount(cast(s.n AS BIGINT)) AS level,
    s.n AS mask_id,
    bit_or(
        CASE WHEN f.word = $word_index AND (shift_left(1, f.attribute_group) & s.n) = 0 THEN f.field_mask ELSE 0 END
    ) AS mask__word
FROM series AS s
CROSS JOIN bit_fields AS f
WHERE s.n < shift_left(1, least($selected_count, $ATTRIBUTE_GROUPS))
GROUP BY s.n
