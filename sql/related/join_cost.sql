-- The pairs that a join of events and cutoffs on their key would make per row, and a bound on any running sum.
-- One row per call.
-- Reads: cutoff_counts, events. Parameters: magnitudes.
WITH event_counts AS (
    SELECT e.entity, count(*) AS event_count, sum(greatest($magnitudes)) AS total
    FROM events AS e
    GROUP BY e.entity
)

SELECT
    sum(cast(e.event_count AS DOUBLE) * c.cutoff_count) / sum(e.event_count + c.cutoff_count) AS pairs_per_row,
    max(e.total) AS max_total
FROM event_counts AS e
INNER JOIN cutoff_counts AS c ON e.entity = c.entity
