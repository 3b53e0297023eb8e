-- Each row's nearest cluster. Distance and id are packed into one integer, so that `min` breaks ties by the lower id.
-- One row per encoded row.
-- Reads: cell_distances.
WITH distances AS (
    SELECT row_id, cluster_id, least(sum(distance), 1e9) AS distance FROM cell_distances
    GROUP BY row_id, cluster_id
)

SELECT
    row_id,
    cast(
        min(cast(distance * $QUANTIZATION_SCALE AS BIGINT) * $CLUSTER_SPAN + cluster_id)
        & ($CLUSTER_SPAN - 1) AS INTEGER
    ) AS cluster_id
FROM distances
GROUP BY row_id
