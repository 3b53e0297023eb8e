-- The numbers of training rows and classes, and the rows that a rule needs. Unrounded, 0.07 * 100 is slightly above 7.
-- One row per fit.
-- Reads: class_counts. Parameters: support.
SELECT
    cast(sum(row_count) AS BIGINT) AS training_rows,
    count(*) AS class_count,
    cast(greatest(ceil(round_to_scale($support * sum(row_count), 1e6)), 1) AS BIGINT) AS min_support_count
FROM class_counts
