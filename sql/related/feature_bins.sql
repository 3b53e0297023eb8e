-- Bins each candidate by its quantiles in the first rows. Equal values share the bin of their middle rank, so a value
-- that most rows have is still told from the others. Missing is the bin -1.
-- One row per sample row and candidate.
-- Reads: cells. Parameters: bin_count, quantile_rows.
WITH ranked AS (
    SELECT
        feature_id,
        number,
        (rank() OVER by_number - 1 + count(*) OVER by_number) * $bin_count
        // (2 * count(*) OVER (PARTITION BY feature_id)) AS bin
    FROM cells
    WHERE row_id <= $quantile_rows AND number IS NOT NULL
    WINDOW by_number AS (PARTITION BY feature_id ORDER BY number)
),

thresholds AS (
    SELECT feature_id, max(CASE WHEN bin <= $bin_index THEN number END) AS threshold__bin
    FROM ranked
    GROUP BY feature_id
)

SELECT
    cast(c.row_id AS INTEGER) AS row_id,
    c.feature_id,
    CASE
        WHEN c.number IS NULL THEN -1
        ELSE least(sum_over(indicator(coalesce(c.number > t.threshold__bin, TRUE))), $bin_count - 1)
    END AS bin
FROM cells AS c
INNER JOIN thresholds AS t ON c.feature_id = t.feature_id
