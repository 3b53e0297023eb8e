-- The bit field of each selected attribute in a packed pattern: wide enough for its codes (0 is unseen), below one
-- guard bit. No field crosses a word. Attributes are assigned to groups in snake order, widest first.
-- One row per selected attribute.
-- Reads: domain, weights.
WITH widths AS (
    SELECT d.attribute_id, w.points, cast(floor(ln(max(d.code) + 0.5) / ln(2.0)) AS INTEGER) + 2 AS width
    FROM domain AS d
    INNER JOIN weights AS w ON d.attribute_id = w.attribute_id
    WHERE w.selected
    GROUP BY d.attribute_id, w.points
),

offsets AS (
    SELECT
        *,
        cast(sum(width) OVER (ORDER BY width, attribute_id) - width AS INTEGER) AS start,
        $WORD_BITS + 1 - max(width) OVER () AS usable_bits,
        row_number() OVER (ORDER BY width DESC, attribute_id ASC) - 1 AS width_index
    FROM widths
)

SELECT
    attribute_id,
    points,
    cast(start // usable_bits AS INTEGER) AS word,
    start % usable_bits AS bit_offset,
    shift_left(shift_left(1, width - 1) - 1, start % usable_bits) AS field_mask,
    shift_left(1, start % usable_bits + width - 1) AS guard_mask,
    CASE
        WHEN width_index % (2 * $ATTRIBUTE_GROUPS) < $ATTRIBUTE_GROUPS THEN width_index % $ATTRIBUTE_GROUPS
        ELSE $ATTRIBUTE_GROUPS - 1 - width_index % $ATTRIBUTE_GROUPS
    END AS attribute_group
FROM offsets
