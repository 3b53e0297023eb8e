-- The rows that features are selected on. The latest quarter by the split value is left out, so the validation set of a
-- fit and the test set of `compare` are. The classes take turns, so that a rare one keeps all its rows.
-- One row per sampled row.
-- Reads: labelled_rows. Parameters: input_columns, sample_size.
WITH labelled AS (
    SELECT * FROM labelled_rows
    WHERE awps_label IS NOT NULL AND awps_weight > 0
),

period_sizes AS (
    SELECT awps_split_value, count(*) AS row_count FROM labelled
    GROUP BY awps_split_value
),

periods AS (
    SELECT
        awps_split_value,
        row_number() OVER latest_first > 1
        AND sum(row_count) OVER latest_first - row_count / 2 > sum(row_count) OVER () / 4 AS is_training
    FROM period_sizes
    WINDOW latest_first AS (ORDER BY awps_split_value DESC)
),

shuffled AS (
    SELECT
        l.*,
        count(*) OVER (PARTITION BY l.awps_label) AS awps_class_rows,
        row_number() OVER (
            PARTITION BY l.awps_label
            ORDER BY
                in_byte_order(md5(l.awps_keys || as_text(cast(floor(l.awps_as_of) AS BIGINT)))),
                l.awps_as_of,
                l.awps_weight
        ) AS awps_turn
    FROM labelled AS l
    INNER JOIN periods AS p ON l.awps_split_value = p.awps_split_value
    WHERE p.is_training
),

numbered AS (
    SELECT
        s.*,
        dense_rank() OVER (ORDER BY s.awps_class_rows DESC, s.awps_label ASC) AS awps_class_id,
        row_number() OVER (ORDER BY s.awps_turn, s.awps_label) AS awps_row_id
    FROM shuffled AS s
    WHERE s.awps_turn <= $sample_size
)

SELECT $input_columns, r.awps_as_of, r.awps_class_id, r.awps_weight, r.awps_row_id
FROM numbered AS r
WHERE r.awps_row_id <= $sample_size
