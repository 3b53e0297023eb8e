-- The class entropy and the score of the rows that hold each value.
-- One row per value.
-- Reads: class_counts, counts.
WITH fractions AS (
    SELECT attribute_id, value_id, row_count, 1.0 * row_count / sum(row_count) OVER (PARTITION BY value_id) AS fraction
    FROM counts
)

SELECT
    attribute_id,
    value_id,
    cast(sum(row_count) AS DOUBLE) AS row_count,
    0 - sum(fraction * ln(fraction)) / ln(2.0) AS entropy,
    sum(pow(fraction, fraction)) / (SELECT count(*) FROM class_counts) AS score
FROM fractions
GROUP BY attribute_id, value_id
