-- The longest pause of an event table, among the last hours in which it received rows.
-- One row per call.
-- Reads: event_times. Parameters: hour_count, last_as_of.
WITH hours AS (
    SELECT DISTINCT floor(known_at / 3600) AS hour_index
    FROM event_times
    WHERE known_at < $last_as_of
    ORDER BY hour_index DESC
    LIMIT $hour_count
),

gaps AS (
    SELECT hour_index - lag(hour_index) OVER (ORDER BY hour_index) AS gap_hours FROM hours
)

SELECT 3600 * max(gap_hours) AS gap_seconds FROM gaps
