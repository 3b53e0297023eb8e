-- The row's cluster: its training rows by class, then each value's term of the squared distance to its centroid.
-- One row per input row and class of its cluster, then per input row and attribute.
-- Reads: assignments, cell_distances, cluster_classes, labels, row_values.
WITH components AS (
    SELECT a.row_id, a.cluster_id, c.class_id, c.row_count, 0 AS attribute_id, cast(NULL AS DOUBLE) AS distance
    FROM assignments AS a
    INNER JOIN cluster_classes AS c ON a.cluster_id = c.cluster_id
    UNION ALL
    SELECT a.row_id, a.cluster_id, 0 AS class_id, cast(NULL AS BIGINT) AS row_count, d.attribute_id, d.distance
    FROM assignments AS a
    INNER JOIN cell_distances AS d ON a.row_id = d.row_id AND a.cluster_id = d.cluster_id
)

SELECT
    e.row_id,
    CASE WHEN e.attribute_id = 0 THEN 'class' ELSE 'value' END AS part,
    e.cluster_id,
    l.class,
    e.row_count,
    r.attribute,
    r.value,
    e.distance
FROM components AS e
LEFT JOIN labels AS l ON e.class_id = l.class_id
LEFT JOIN row_values AS r ON e.row_id = r.row_id AND e.attribute_id = r.attribute_id
ORDER BY e.row_id, e.attribute_id, e.class_id
