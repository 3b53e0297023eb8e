-- A validation set of whole groups, in their `holdout_order`: stratified by each group's rarest class, or else the
-- latest. It has at least one group, and every class keeps a training row.
-- One row per validation row.
-- Distributed windows: running, chosen, ranked.
-- Reads: shuffle, split_groups. Parameters: is_by_time, total_row_count, validation_size.
WITH sized AS (
    SELECT
        g.group_id, min(g.holdout_order) AS holdout_order, count(*) AS n,
        max(s.class_id) * indicator(NOT $is_by_time) AS stratum
    FROM split_groups AS g
    INNER JOIN shuffle AS s ON g.row_id = s.row_id
    GROUP BY g.group_id
),

running AS (
    SELECT
        group_id,
        indicator(
            (sum(n) OVER (PARTITION BY stratum ORDER BY holdout_order, group_id) - n / 2) * $total_row_count
            <= sum(n) OVER (PARTITION BY stratum) * $validation_size
        ) AS is_within_quota,
        row_number() OVER (ORDER BY holdout_order, group_id) AS rank
    FROM sized
),

chosen AS (
    SELECT
        group_id, greatest(is_within_quota, indicator(rank = 1 AND max(is_within_quota) OVER () = 0)) AS is_validation
    FROM running
),

ranked AS (
    SELECT
        s.row_id,
        s.class_id,
        s.shuffle_rank,
        s.weight,
        c.is_validation,
        row_number() OVER (PARTITION BY s.class_id ORDER BY c.is_validation, s.shuffle_rank) AS rank
    FROM shuffle AS s
    INNER JOIN split_groups AS g ON s.row_id = g.row_id
    INNER JOIN chosen AS c ON g.group_id = c.group_id
)

SELECT row_id, class_id, shuffle_rank, weight FROM ranked
WHERE is_validation = 1 AND rank > 1
