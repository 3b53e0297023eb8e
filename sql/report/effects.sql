-- Each class's rate among the training rows of each band. With a positive class, only its rate is given, and with more
-- than `max_classes`, only that of the class which exceeds its prior most. Bins keep their order, and categories are
-- sorted by the rate of the positive class, or else of the largest.
-- One row per band and plotted class.
-- Reads: band_labels, bands, class_counts, counts, labels, ranked_attributes. Parameters: class_count, max_classes,
-- positive_id.
WITH band_counts AS (
    SELECT b.attribute_id, b.band, c.class_id, sum(c.row_count) AS row_count
    FROM bands AS b
    INNER JOIN counts AS c ON b.value_id = c.value_id
    GROUP BY b.attribute_id, b.band, c.class_id
),

rates AS (
    SELECT n.*, k.class_id, k.share AS prior, coalesce(c.row_count, 0) / n.row_count AS rate
    FROM band_labels AS n
    INNER JOIN class_counts AS k ON $positive_id IN (0, k.class_id)
    LEFT JOIN band_counts AS c ON n.attribute_id = c.attribute_id AND n.band = c.band AND k.class_id = c.class_id
),

evaluated AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY attribute_id, band ORDER BY round_to_scale(rate - r.prior, 1e9) DESC, class_id ASC
        ) = 1 AS has_max_excess,
        max(rate * indicator(class_id = greatest($positive_id, 1))) OVER (PARTITION BY attribute_id, band) AS sort_rate
    FROM rates AS r
)

SELECT
    a.attribute, e.band, e.value, cast(e.row_count AS BIGINT) AS row_count, e.class_id, l.raw_value AS class, e.rate,
    e.prior, e.has_max_excess
FROM evaluated AS e
INNER JOIN ranked_attributes AS a ON e.attribute_id = a.attribute_id
INNER JOIN labels AS l ON e.class_id = l.class_id
WHERE e.has_max_excess OR $class_count <= $max_classes
ORDER BY a.rank ASC, e.sort_rate * indicator(NOT e.is_bin AND e.band < 100) DESC, e.band ASC, e.class_id ASC
