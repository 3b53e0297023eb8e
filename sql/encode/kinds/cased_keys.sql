-- The texts that stay distinct from another that differs only in letter case: all under `keep`, none under `ignore`,
-- and by default the common ones that are not booleans. A text is common with 5% of its variants' rows, and with 5 rows
-- or a tenth of the table. One variant in each group keeps the lower-case key.
-- One row per attribute and case-sensitive text.
-- Reads: texts. Parameters: letter_case, total_row_count.
WITH variants AS (
    SELECT attribute_id, normalized, cased_text, sum(row_count) AS row_count FROM texts
    GROUP BY attribute_id, normalized, cased_text
),

collisions AS (
    SELECT attribute_id, normalized, sum(row_count) AS row_count FROM variants
    GROUP BY attribute_id, normalized
    HAVING count(*) > 1 AND NOT is_empty(normalized)
),

ranked AS (
    SELECT
        r.attribute_id,
        r.cased_text,
        row_number() OVER (
            PARTITION BY r.attribute_id, r.normalized
            ORDER BY indicator(r.cased_text = r.normalized) DESC, r.row_count DESC, in_byte_order(r.cased_text) ASC
        ) AS rank
    FROM variants AS r
    INNER JOIN collisions AS c ON r.attribute_id = c.attribute_id AND r.normalized = c.normalized
    WHERE coalesce(
        as_text($letter_case) = 'keep',
        parse_boolean(r.normalized) IS NULL
        AND r.row_count >= greatest(c.row_count / 20, 2, least($total_row_count / 10, 5))
    )
)

SELECT attribute_id, cased_text AS key FROM ranked
WHERE rank > 1
