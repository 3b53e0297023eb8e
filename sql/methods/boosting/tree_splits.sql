-- The trees' splits, with each outcome as a condition on the user's own values.
-- `max_ordinal` is NULL for a split on one category.
-- One row per tree and depth.
-- Reads: all_splits, bin_orderings, domain, feature_bins, kinds, splits, sub_bin_thresholds.
WITH used AS (
    SELECT a.* FROM all_splits AS a
    WHERE a.split_id IN (SELECT s.split_id FROM splits AS s)
),

categories AS (
    SELECT
        u.split_id,
        d.value,
        row_number() OVER (PARTITION BY u.split_id ORDER BY o.row_count DESC, o.bin_index ASC) AS rank
    FROM used AS u
    INNER JOIN bin_orderings AS o ON u.attribute_id = o.attribute_id AND u.ordering_id = o.ordering_id
    INNER JOIN feature_bins AS b ON o.bin_index = b.bin_index AND NOT b.is_ordered
    INNER JOIN domain AS d ON b.value_id = d.value_id
    WHERE o.ordinal BETWEEN u.min_ordinal AND u.max_ordinal
),

category_sets AS (
    SELECT
        split_id,
        count(*) AS category_count,
        string_agg(CASE WHEN rank <= 4 THEN value END, ', ' ORDER BY rank)
        || CASE WHEN count(*) > 4 THEN ' and ' || as_text(count(*) - 4) || ' more' ELSE '' END AS names
    FROM categories
    GROUP BY split_id
),

thresholds AS (
    SELECT
        u.split_id,
        d.key = '' AS is_missing,
        CASE
            WHEN k.kind = 'category'
                THEN CASE WHEN d.is_range THEN regexp_keep_group(d.value, '^.* to (.*)$') ELSE d.value END
            WHEN k.parsed_type = 'date' THEN format_day(coalesce(t.threshold, d.high))
            WHEN k.parsed_type = 'time' THEN format_seconds(least(coalesce(t.threshold, d.high), 1e15))
            ELSE format_number(coalesce(t.threshold, d.high))
        END AS threshold,
        CASE WHEN m.value_id IS NULL THEN '' ELSE ' (or missing)' END AS or_missing
    FROM used AS u
    INNER JOIN feature_bins AS b ON u.max_ordinal = b.bin_index AND u.ordering_id = 0 AND b.is_ordered
    INNER JOIN domain AS d ON b.value_id = d.value_id
    INNER JOIN kinds AS k ON u.attribute_id = k.attribute_id
    LEFT JOIN sub_bin_thresholds AS t ON b.value_id = t.value_id AND b.sub_bin + 1 = t.sub_bin
    LEFT JOIN domain AS m ON u.attribute_id = m.attribute_id AND m.key = ''
)

SELECT
    s.tree_id,
    s.depth,
    u.attribute_id,
    u.ordering_id,
    CASE WHEN u.min_ordinal = 0 AND coalesce(c.category_count, 0) <> 1 THEN u.max_ordinal END AS max_ordinal,
    k.attribute || CASE
        WHEN c.category_count = 1 THEN ' = ' || c.names
        WHEN c.category_count > 1 THEN ' in (' || c.names || ')'
        WHEN t.is_missing THEN ' is missing'
        ELSE ' <= ' || t.threshold || t.or_missing
    END AS true_condition,
    k.attribute || CASE
        WHEN c.category_count = 1 THEN ' <> ' || c.names
        WHEN c.category_count > 1 THEN ' not in (' || c.names || ')'
        WHEN t.is_missing THEN ' is not missing'
        ELSE ' > ' || t.threshold
    END AS false_condition
FROM splits AS s
INNER JOIN used AS u ON s.split_id = u.split_id
INNER JOIN kinds AS k ON u.attribute_id = k.attribute_id
LEFT JOIN category_sets AS c ON u.split_id = c.split_id
LEFT JOIN thresholds AS t ON u.split_id = t.split_id
