-- Equal-frequency bins. A number that would fill a bin gets its own, and the others share the remaining bins. An
-- interval is a run of adjacent numbers, and is divided into up to `sub_bins` sub-bins of about equal size.
-- One row per attribute, interval and sub-bin.
-- Distributed windows: running.
-- Reads: keyed_values, kinds. Parameters: bins, sub_bins.
WITH points AS (
    SELECT r.attribute_id, r.number, cast(sum(r.row_count) AS BIGINT) AS row_count
    FROM keyed_values AS r
    INNER JOIN kinds AS k ON r.attribute_id = k.attribute_id
    WHERE k.is_binned AND r.key = '#'
    GROUP BY r.attribute_id, r.number
),

totals AS (
    SELECT attribute_id, sum(row_count) AS row_count, count(*) AS point_count FROM points
    GROUP BY attribute_id
),

flagged AS (
    SELECT p.*, indicator(p.row_count * $bins >= t.row_count OR t.point_count <= $bins) AS is_singleton
    FROM points AS p
    INNER JOIN totals AS t ON p.attribute_id = t.attribute_id
),

shared AS (
    SELECT
        attribute_id,
        cast(sum((1 - is_singleton) * row_count) AS BIGINT) AS row_count,
        cast(greatest($bins - sum(is_singleton), 1) AS BIGINT) AS bin_count
    FROM flagged
    GROUP BY attribute_id
),

running AS (
    SELECT
        attribute_id,
        number,
        row_count,
        is_singleton,
        -- DuckDB's running sums are several times as fast on doubles, which are exact here.
        2 * cast(sum((1.0 - is_singleton) * row_count) OVER below AS BIGINT) - row_count AS twice_midrank,
        cast(sum(1.0 * is_singleton) OVER below AS BIGINT) AS singleton_count
    FROM flagged
    WINDOW below AS (PARTITION BY attribute_id ORDER BY number ROWS UNBOUNDED PRECEDING)
),

assigned AS (
    SELECT
        r.attribute_id,
        r.singleton_count * ($bins + 1)
        + CASE WHEN r.is_singleton = 1 THEN $bins ELSE (r.twice_midrank * s.bin_count) // (2 * s.row_count) END
            AS interval_id,
        (1 - r.is_singleton) * coalesce((r.twice_midrank * s.bin_count * $sub_bins) // nullif(2 * s.row_count, 0), 0)
            AS sub_bin,
        r.number,
        r.row_count
    FROM running AS r
    INNER JOIN shared AS s ON r.attribute_id = s.attribute_id
),

sub_bin_ranges AS (
    SELECT attribute_id, interval_id, min(number) AS minimum, max(number) AS maximum, sum(row_count) AS row_count
    FROM assigned
    GROUP BY attribute_id, interval_id, sub_bin
),

runs AS (
    SELECT *, sum(row_count) OVER (PARTITION BY attribute_id, interval_id) AS run_rows FROM sub_bin_ranges
),

sized AS (
    SELECT
        *,
        dense_rank() OVER (PARTITION BY attribute_id ORDER BY run_rows DESC, interval_id ASC) AS size_rank,
        minimum = min(minimum) OVER (PARTITION BY attribute_id, interval_id) AS starts_run
    FROM runs
)

-- A number with its own bin can split a shared one in two. The smallest runs then merge with a neighbor.
SELECT
    attribute_id,
    minimum,
    maximum,
    greatest(sum(indicator(starts_run AND size_rank <= $bins)) OVER (PARTITION BY attribute_id ORDER BY minimum), 1)
        AS interval_id
FROM sized
