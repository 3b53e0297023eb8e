-- The totals of a key's events before each boundary, which is a cutoff or the start of one of its windows. The events
-- between two boundaries are summed first, so that only one window function reads every event.
-- One row per key and boundary.
-- Reads: cutoffs, events, window_offsets. Parameters: cell, value_count.
WITH boundaries AS (
    SELECT DISTINCT c.entity, c.as_of - w.seconds AS boundary
    FROM cutoffs AS c
    CROSS JOIN window_offsets AS w
),

timeline AS (
    SELECT e.entity, e.known_at, 1 AS is_event, $cell__value AS number__value
    FROM events AS e
    WHERE e.known_at IS NOT NULL
    UNION ALL
    SELECT b.entity, b.boundary AS known_at, 0 AS is_event, NULL AS number__value
    FROM boundaries AS b
),

-- A boundary sorts before the events of its instant, and ends a segment.
numbered AS (
    SELECT
        entity, known_at, is_event, number__value,
        is_event + sum(1 - is_event) OVER (
            PARTITION BY entity ORDER BY known_at, is_event ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS segment_id
    FROM timeline
),

segments AS (
    SELECT
        entity,
        max(known_at) AS boundary,
        sum(is_event) AS event_count,
        min(CASE WHEN is_event = 1 THEN known_at END) AS first_at,
        max(CASE WHEN is_event = 1 THEN known_at END) AS last_at,
        coalesce(sum(number__value), 0) AS sum__value,
        count(number__value) AS count__value
    FROM numbered
    GROUP BY entity, segment_id
    HAVING min(is_event) = 0
)

SELECT
    entity,
    boundary,
    cast(sum(event_count) OVER history AS BIGINT) AS count_known_at,
    min(first_at) OVER history AS min_known_at,
    max(last_at) OVER history AS max_known_at,
    sum(sum__value) OVER history AS sum__value,
    cast(sum(count__value) OVER history AS BIGINT) AS count__value
FROM segments
WINDOW history AS (PARTITION BY entity ORDER BY boundary ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
