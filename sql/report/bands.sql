-- The values of the leading attributes, grouped into few enough bands to plot. Adjacent bins merge into bands of about
-- equal size. The categories with the highest chi-square get a band each, and the others share band 100. Missing is
-- band 101.
-- One row per value that training rows have.
-- Reads: class_counts, counts, domain, kinds, ranked_attributes. Parameters: max_attributes, max_bands.
WITH value_totals AS (
    SELECT
        c.attribute_id,
        c.value_id,
        sum(c.row_count) AS row_count,
        round_to_scale(sum(pow(c.row_count, 2) / k.share) / sum(c.row_count) - sum(c.row_count), 1e3) AS chi_square
    FROM counts AS c
    INNER JOIN class_counts AS k ON c.class_id = k.class_id
    INNER JOIN ranked_attributes AS a ON c.attribute_id = a.attribute_id
    WHERE a.is_leading AND a.rank <= $max_attributes AND a.kind NOT IN ('text', 'tags')
    GROUP BY c.attribute_id, c.value_id
),

ranked AS (
    SELECT
        s.*,
        d.key = '' AS is_missing,
        k.is_binned AND d.key = '#' AS is_bin,
        d.value,
        count(*) OVER (PARTITION BY s.attribute_id, d.key = '') AS value_count,
        row_number() OVER (PARTITION BY s.attribute_id, d.key = '' ORDER BY d.code ASC) AS rank,
        row_number() OVER (PARTITION BY s.attribute_id, d.key = '' ORDER BY s.chi_square DESC, d.code ASC) AS chi_rank,
        (sum(s.row_count) OVER (PARTITION BY s.attribute_id, d.key = '' ORDER BY d.code ASC) - s.row_count / 2)
        / sum(s.row_count) OVER (PARTITION BY s.attribute_id, d.key = '') AS mid_quantile
    FROM value_totals AS s
    INNER JOIN domain AS d ON s.value_id = d.value_id
    INNER JOIN kinds AS k ON s.attribute_id = k.attribute_id
)

SELECT
    attribute_id,
    value_id,
    row_count,
    is_bin,
    value,
    cast(CASE
        WHEN is_missing THEN 101
        WHEN value_count <= $max_bands THEN rank
        WHEN is_bin THEN floor($max_bands * mid_quantile)
        WHEN chi_rank < $max_bands THEN chi_rank
        ELSE 100
    END AS INTEGER) AS band
FROM ranked
