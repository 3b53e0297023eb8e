-- An aggregate of each `awps_partition`, joined to its rows. `rows` are the `stored` rows, perhaps with other totals.
-- One row per input row.
-- Parameters: aggregate, rows, stored, total.
SELECT /*+ BROADCAST(p) */
    r.*,
    p.$total
FROM $rows AS r
INNER JOIN (
    SELECT awps_partition, $aggregate AS $total FROM $stored AS s
    GROUP BY awps_partition
) AS p ON r.awps_partition = p.awps_partition
