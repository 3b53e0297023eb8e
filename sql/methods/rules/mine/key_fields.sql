-- Each frequent condition as a code in its attribute's bit field of a row's key. No field crosses a word.
-- One row per frequent condition.
-- Reads: frequent.
WITH widths AS (
    SELECT last_attribute, cast(floor(ln(count(*) + 0.5) / ln(2.0)) AS INTEGER) + 1 AS width
    FROM frequent
    GROUP BY last_attribute
),

offsets AS (
    SELECT
        last_attribute,
        cast(sum(width) OVER (ORDER BY last_attribute) - width AS INTEGER) AS start,
        $WORD_BITS + 1 - max(width) OVER () AS usable_bits
    FROM widths
)

SELECT
    f.last_value AS value_id,
    cast(floor(o.start / o.usable_bits) AS INTEGER) AS word,
    shift_left(row_number() OVER (PARTITION BY f.last_attribute ORDER BY f.last_value), o.start % o.usable_bits)
        AS bits
FROM frequent AS f
INNER JOIN offsets AS o ON f.last_attribute = o.last_attribute
