-- Each cluster starts as one row. The rows are drawn from the classes round-robin, in shuffle order.
-- One row per cluster.
-- Reads: numbered_rows. Parameters: cluster_count, sample_rows.
WITH ranked AS (
    SELECT row_id, class_id, row_number() OVER (PARTITION BY class_id ORDER BY number) AS class_rank
    FROM numbered_rows
    WHERE number <= $sample_rows
),

numbered AS (
    SELECT row_id, cast(row_number() OVER (ORDER BY class_rank, class_id) AS INTEGER) AS cluster_id FROM ranked
)

SELECT row_id, cluster_id FROM numbered
WHERE cluster_id <= $cluster_count
