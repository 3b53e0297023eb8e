-- The orders in which bins are split. Ordering 0 is that of the bin indexes. Ordering k sorts the categories of an
-- attribute that has more than three by their smoothed fraction of class k, for the most frequent classes.
-- One row per bin and ordering.
-- Reads: class_counts, counts, feature_bins. Parameters: first_class_id.
WITH categories AS (
    SELECT *, count(*) OVER (PARTITION BY attribute_id) AS category_count FROM feature_bins
    WHERE NOT is_ordered
)

SELECT bin_index, attribute_id, 0 AS ordering_id, bin_index AS ordinal, is_ordered, row_count FROM feature_bins
UNION ALL
SELECT
    b.bin_index,
    b.attribute_id,
    k.class_id AS ordering_id,
    cast(row_number() OVER (
        PARTITION BY b.attribute_id, k.class_id
        ORDER BY
            round_to_scale((coalesce(c.row_count, 0) + 10 * k.share) / (b.row_count + 10), 1e9) DESC, b.bin_index ASC
    ) AS INTEGER) AS ordinal,
    TRUE AS is_ordered,
    b.row_count
FROM categories AS b
CROSS JOIN class_counts AS k
LEFT JOIN counts AS c ON b.value_id = c.value_id AND k.class_id = c.class_id
WHERE b.category_count > 3 AND k.class_id BETWEEN $first_class_id AND $CLASSES_PER_GROUP
