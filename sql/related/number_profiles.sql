-- Whether each numeric column varies or is often missing, and the power of ten that gives a typical value nine digits.
-- One row per column.
-- Reads: cells.
WITH numbers AS (
    SELECT column_index, cell, CASE WHEN abs(cell) < 1e100 THEN cell END AS finite_number
    FROM cells
)

SELECT
    column_index,
    min(finite_number) < max(finite_number) AS is_varied,
    count(cell) BETWEEN 0.02 * count(*) AND 0.98 * count(*) AS has_missing,
    cast(
        clamp(8 - floor(coalesce(avg(quantize(ln(nullif(abs(finite_number), 0)) / ln(10.0))), 0)), 0, 100) AS INTEGER
    ) AS scale_exponent
FROM numbers
GROUP BY column_index
ORDER BY column_index
