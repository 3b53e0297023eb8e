-- The bins that splits can separate: one per category or sub-bin. Of many categories only the frequent ones have
-- a bin, because a rare one would leak its own rows' labels.
-- One row per bin, numbered from 1 in the order of the values. Bin 0 stands for all other values.
-- Reads: counts, domain, gains, kinds, sub_bin_thresholds. Parameters: max_attributes, max_frequent_categories,
-- min_category_rows.
WITH value_counts AS (
    SELECT value_id, sum(row_count) AS row_count FROM counts
    GROUP BY value_id
),

top_attributes AS (
    SELECT attribute_id FROM gains
    ORDER BY gain DESC, attribute_id ASC
    LIMIT $max_attributes
),

ranked AS (
    SELECT
        d.attribute_id,
        d.value_id,
        k.is_binned AS is_ordered,
        coalesce(c.row_count, 0) AS row_count,
        count(*) OVER (PARTITION BY d.attribute_id) AS value_count,
        row_number() OVER (PARTITION BY d.attribute_id ORDER BY coalesce(c.row_count, 0) DESC, d.value_id ASC) AS rank
    FROM domain AS d
    INNER JOIN top_attributes AS a ON d.attribute_id = a.attribute_id
    INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
    LEFT JOIN value_counts AS c ON d.value_id = c.value_id
),

sub_bins AS (
    SELECT value_id, sub_bin FROM sub_bin_thresholds
    UNION ALL
    SELECT value_id, 0 AS sub_bin FROM domain
)

SELECT
    cast(row_number() OVER (ORDER BY r.value_id, s.sub_bin) AS INTEGER) AS bin_index,
    r.attribute_id,
    r.value_id,
    s.sub_bin,
    r.is_ordered,
    cast(r.row_count AS BIGINT) AS row_count
FROM ranked AS r
INNER JOIN sub_bins AS s ON r.value_id = s.value_id
WHERE
    r.is_ordered OR r.value_count <= $MAX_CATEGORIES
    OR (r.rank <= $max_frequent_categories AND r.row_count >= $min_category_rows)
