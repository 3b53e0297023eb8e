-- Each value's bin ordinal: the small integer on which trees split and from which signatures are built. Bins keep their
-- order, with missing first. Rare categories share ordinal 0 with unseen values, which have a row with value_id =
-- -attribute_id.
-- One row per value, and one more for each attribute's unseen values.
-- Reads: counts, domain, kinds.
WITH value_counts AS (
    SELECT value_id, round_count(sum(row_count)) AS row_count FROM counts
    GROUP BY value_id
),

all_values AS (
    SELECT d.value_id, d.attribute_id, d.code, d.key, d.mean, coalesce(s.row_count, 0) AS row_count
    FROM domain AS d
    LEFT JOIN value_counts AS s ON d.value_id = s.value_id
    UNION ALL
    SELECT -attribute_id AS value_id, attribute_id, 0 AS code, '' AS key, 0.0 AS mean, 0 AS row_count FROM kinds
    WHERE exclusion_reason IS NULL
),

ranked AS (
    SELECT
        l.*,
        k.is_binned AS is_ordered,
        k.is_binned AND l.key = '#' AS is_bin,
        row_number() OVER (PARTITION BY l.attribute_id ORDER BY l.row_count DESC, l.value_id ASC) AS frequency_rank,
        sum(indicator(l.row_count > 0)) OVER per_attribute AS value_count,
        sum(indicator(k.is_binned AND l.key = '#')) OVER per_attribute AS bin_count,
        max(l.code) OVER per_attribute AS last_code,
        min(CASE WHEN l.key = '#' THEN l.mean END) OVER per_attribute AS min_mean,
        max(CASE WHEN l.key = '#' THEN l.mean END) OVER per_attribute AS max_mean,
        l.row_count / sum(l.row_count) OVER per_attribute AS share
    FROM all_values AS l
    INNER JOIN kinds AS k ON l.attribute_id = k.attribute_id
    WINDOW per_attribute AS (PARTITION BY l.attribute_id)
)

SELECT
    value_id,
    attribute_id,
    cast(
        CASE
            WHEN is_ordered THEN least(code, $MAX_ORDINAL)
            WHEN
                frequency_rank <= $MAX_CATEGORIES
                AND row_count >= CASE WHEN value_count > $MAX_CATEGORIES THEN 3 ELSE 1 END
                THEN frequency_rank
            ELSE 0
        END AS INTEGER
    ) AS bin_ordinal,
    is_ordered,
    is_bin,
    cast(bin_count AS INTEGER) AS bin_count,
    cast(code - last_code + bin_count - 1 AS INTEGER) AS bin,
    -- The bin's mean, from 0 for the lowest bin to 1 for the highest.
    CASE
        WHEN is_bin AND max_mean > min_mean THEN round_to_scale((mean - min_mean) / (max_mean - min_mean), 1e9) ELSE 0
    END AS scaled_mean,
    row_count,
    share
FROM ranked
