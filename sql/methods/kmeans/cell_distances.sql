-- Each cell's term of the squared distance from its row to each cluster.
-- One row per encoded row, attribute and cluster.
-- Reads: codes, value_distances.
SELECT c.row_id, c.attribute_id, v.cluster_id, v.distance
FROM codes AS c
INNER JOIN value_distances AS v ON coalesce(nullif(c.value_id, 0), -c.attribute_id) = v.value_id
