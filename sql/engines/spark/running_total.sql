-- A running total within each `awps_partition`, in the order of `awps_row_id`. Each block of rows sums its own, and
-- adds the total of the blocks before it. `rows` are the `stored` rows, perhaps with other totals.
-- One row per input row.
-- Parameters: amount, block_rows, rows, stored, total.
SELECT /*+ BROADCAST(b) */
    r.*,
    b.preceding_total + sum($amount) OVER (PARTITION BY b.awps_partition, b.block ORDER BY r.awps_row_id) AS $total
FROM $rows AS r
INNER JOIN (
    SELECT
        awps_partition,
        block,
        sum(amount) OVER (PARTITION BY awps_partition ORDER BY block) - amount AS preceding_total
    FROM (
        SELECT awps_partition, floor(awps_row_id / $block_rows) AS block, sum($amount) AS amount
        FROM $stored AS s
        GROUP BY 1, 2
    ) AS blocks
) AS b ON r.awps_partition = b.awps_partition AND floor(r.awps_row_id / $block_rows) = b.block
