-- The cells and terms with the largest positive contributions. A date after the training range, or the mere presence of
-- a text, cannot be a reason.
-- One row per input row and reason.
-- Reads: codes, kinds, row_contributions, term_contributions. Parameters: reason_count.
WITH candidates AS (
    SELECT r.row_id, r.attribute_id, as_text(NULL) AS tokens, round_to_scale(r.contribution, 1e9) AS contribution
    FROM row_contributions AS r
    UNION ALL
    SELECT t.row_id, t.attribute_id, t.tokens, round_to_scale(t.contribution, 1e9) AS contribution
    FROM term_contributions AS t
),

ranked AS (
    SELECT
        c.row_id, c.attribute_id, c.value_id, c.is_missing, c.raw_value, r.tokens,
        row_number() OVER (
            PARTITION BY c.row_id ORDER BY r.contribution DESC, c.attribute_id ASC, in_byte_order(r.tokens) ASC
        ) AS reason_rank
    FROM candidates AS r
    INNER JOIN codes AS c ON r.row_id = c.row_id AND r.attribute_id = c.attribute_id
    INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
    WHERE
        r.contribution > 0 AND c.is_after_range = 0
        AND (r.tokens IS NOT NULL OR c.is_missing OR k.kind NOT IN ('text', 'tags'))
)

SELECT * FROM ranked
WHERE reason_rank <= $reason_count
