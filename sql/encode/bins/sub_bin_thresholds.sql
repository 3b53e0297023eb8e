-- The thresholds inside a bin. The numbers above one are in its `sub_bin`, and those below the first in sub-bin 0.
-- One row per bin and threshold.
-- Reads: domain, intervals. Parameters: sub_bins.
WITH neighbors AS (
    SELECT
        attribute_id,
        minimum,
        lag(maximum) OVER within_bin AS below,
        cast(row_number() OVER within_bin - 1 AS INTEGER) AS sub_bin
    FROM intervals
    WINDOW within_bin AS (PARTITION BY attribute_id, interval_id ORDER BY minimum)
)

SELECT d.value_id, n.sub_bin, midpoint(n.below, n.minimum) AS threshold
FROM neighbors AS n
INNER JOIN domain AS d
    ON n.attribute_id = d.attribute_id AND d.key = '#' AND n.minimum > d.low AND n.minimum <= d.high
WHERE n.sub_bin BETWEEN 1 AND $sub_bins - 1
