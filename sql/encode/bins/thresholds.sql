-- A bin threshold is the midpoint between adjacent intervals.
-- One row per attribute and threshold.
-- Reads: intervals. Parameters: maximum, minimum.
WITH neighbors AS (
    SELECT
        attribute_id,
        min($minimum) AS above,
        lag(max($maximum)) OVER (PARTITION BY attribute_id ORDER BY min($minimum)) AS below
    FROM intervals
    GROUP BY attribute_id, interval_id
)

SELECT attribute_id, midpoint(below, above) AS bin_threshold
FROM neighbors
WHERE below IS NOT NULL
