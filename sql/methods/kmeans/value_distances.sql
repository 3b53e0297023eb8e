-- The squared distance from every value to every cluster's centroid, within the value's attribute.
-- One row per value and cluster.
-- Reads: assignments, codes, points. Parameters: is_weighted.
WITH sizes AS (
    SELECT cluster_id, CASE WHEN $is_weighted THEN sum(weight) ELSE count(*) END AS weight FROM assignments
    GROUP BY cluster_id
),

centroids AS (
    SELECT
        a.cluster_id, p.attribute_id, p.axis,
        quantize(
            sum(CASE WHEN $is_weighted THEN quantize_fine(a.weight * p.coordinate) ELSE p.coordinate END)
            / min(s.weight)
        ) AS coordinate
    FROM codes AS c
    INNER JOIN assignments AS a ON c.row_id = a.row_id
    INNER JOIN points AS p ON c.value_id = p.value_id
    INNER JOIN sizes AS s ON a.cluster_id = s.cluster_id
    GROUP BY a.cluster_id, p.attribute_id, p.axis
),

norms AS (
    SELECT cluster_id, attribute_id, sum(coordinate * coordinate) AS squared_norm FROM centroids
    GROUP BY cluster_id, attribute_id
)

SELECT
    p.value_id,
    n.cluster_id,
    quantize(p.coordinate * p.coordinate - 2 * p.coordinate * coalesce(c.coordinate, 0) + n.squared_norm) AS distance
FROM points AS p
INNER JOIN norms AS n ON p.attribute_id = n.attribute_id
LEFT JOIN centroids AS c ON n.cluster_id = c.cluster_id AND p.attribute_id = c.attribute_id AND p.axis = c.axis
