-- How many rows each rule is the first to cover.
-- One row per rule.
-- Reads: newly_covered. Parameters: word_count.
WITH running AS (
    SELECT
        rank,
        rows_per_bit,
        bits__word,
        bit_or(bits__word) OVER (
            PARTITION BY chunk ORDER BY rank ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS earlier__word
    FROM newly_covered
)

SELECT
    rank,
    cast(sum(rows_per_bit * sum_over(popcount(bits__word & (~coalesce(earlier__word, 0))))) AS BIGINT) AS gain
FROM running
GROUP BY rank
