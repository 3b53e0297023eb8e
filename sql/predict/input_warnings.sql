-- The attributes that do not fit the model: most of their values are unseen, out of the training range, or missing
-- where that was rare in training. Dates are expected to be later than training's.
-- One row per such attribute.
-- Reads: class_counts, counts, kinds, value_counts.
WITH fractions AS (
    SELECT
        attribute_id,
        sum(row_count * indicator(value_id = 0)) / sum(row_count) AS unseen,
        sum(row_count * is_out_of_range) / sum(row_count) AS out_of_range,
        sum(row_count * indicator(is_missing)) / sum(row_count) AS missing,
        max(value_id * indicator(is_missing)) AS missing_id,
        sum(row_count) AS row_count
    FROM value_counts
    GROUP BY attribute_id
),

messages AS (
    SELECT
        k.attribute,
        greatest(s.unseen, s.out_of_range, s.missing) AS share,
        CASE
            WHEN s.out_of_range > 0.5 AND k.parsed_type <> 'date' THEN 'lie outside the range seen in training'
            WHEN
                s.missing > 0.5 AND (s.missing_id = 0 OR s.row_count >= 20)
                AND 10 * (
                    SELECT coalesce(sum(c.row_count), 0) FROM counts AS c
                    WHERE c.value_id = s.missing_id
                ) < (SELECT sum(t.row_count) FROM class_counts AS t)
                THEN 'are missing, which in training was rare'
            WHEN s.unseen > 0.5 THEN 'were never seen in training'
        END AS message
    FROM fractions AS s
    INNER JOIN kinds AS k ON s.attribute_id = k.attribute_id
)

SELECT attribute, share, message FROM messages
WHERE message IS NOT NULL
ORDER BY attribute
