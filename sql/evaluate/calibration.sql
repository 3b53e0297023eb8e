-- Predicted against actual rate, in bands of a tenth of the rows. A rare class lies in the top tenth, which is split
-- again at the top 5% and 1% where those hold 50 rows. Tied rows stay together, in the band of the middle one.
-- One row per class and band.
-- Reads: curves, labels. Parameters: positive_id.
WITH ranked AS (
    SELECT *, flagged - n / 2 AS midrank FROM curves
    WHERE $positive_id IN (0, class_id)
),

banded AS (
    SELECT
        *,
        floor(10 * midrank / total_rows)
        - indicator(20 * midrank < total_rows AND total_rows >= 20 * 50)
        - indicator(100 * midrank < total_rows AND total_rows >= 100 * 50) AS band_index
    FROM ranked
)

SELECT
    l.class,
    min(b.probability) AS band,
    max(b.probability) AS band_end,
    round_count(sum(b.n)) AS row_count,
    sum(b.n * b.probability) / sum(b.n) AS predicted_rate,
    sum(b.positives) / sum(b.n) AS actual_rate
FROM banded AS b
INNER JOIN labels AS l ON b.class_id = l.class_id
GROUP BY l.class_id, l.class, b.band_index
ORDER BY l.class_id ASC, b.band_index DESC
