-- Every threshold between adjacent coordinates of a dimension. An attribute's splits form two groups, by value and
-- by class, and each group is scaled to the same mean distance between random rows.
-- One row per attribute, dimension and threshold.
-- Reads: embeddings, gains. Parameters: training_rows.
WITH coordinates AS (
    SELECT attribute_id, dimension, coordinate, sum(row_count) AS row_count FROM embeddings
    GROUP BY attribute_id, dimension, coordinate
),

thresholds AS (
    SELECT
        attribute_id, 2 * attribute_id + indicator(dimension > 0) AS split_group, dimension, coordinate,
        lead(coordinate) OVER in_order - coordinate AS width,
        sum(row_count) OVER in_order / $training_rows AS left_fraction
    FROM coordinates
    WINDOW in_order AS (PARTITION BY attribute_id, dimension ORDER BY coordinate)
),

rated AS (
    SELECT *, 2 * left_fraction * (1 - left_fraction) AS mismatch_rate FROM thresholds
    WHERE left_fraction > 0 AND left_fraction < 1
)

SELECT
    s.attribute_id, s.split_group, s.dimension, s.coordinate, s.mismatch_rate,
    s.width / sum(s.width * s.mismatch_rate) OVER (PARTITION BY s.split_group)
    * sqrt(2 * s.mismatch_rate) * pow(g.gain, 0.25) AS weight
FROM rated AS s
INNER JOIN gains AS g ON s.attribute_id = g.attribute_id
