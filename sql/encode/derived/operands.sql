-- The attributes from which others may be derived. The most informative numbers and dates are paired, and so is the
-- date with the fewest values: a snapshot date has no information of its own. Integers that repeat may be codes.
-- The operand with the lower `operand_rank` is the left one, so that a divisor is seldom 0 and days are positive.
-- One row per such attribute.
-- Reads: attribute_scores, date_parts, keyed_values, kinds. Parameters: max_codes, max_dates, max_numbers,
-- min_code_values, total_row_count.
WITH integers AS (
    SELECT attribute_id FROM keyed_values
    WHERE key = '#'
    GROUP BY attribute_id
    HAVING bool_and(number = floor(number)) AND count(*) BETWEEN $min_code_values AND $total_row_count / 2
),

ranked AS (
    SELECT
        k.*,
        i.attribute_id IS NOT NULL AND k.kind = 'number' AS is_integer,
        row_number() OVER (
            PARTITION BY k.kind ORDER BY round_to_scale(s.information_gain, 1e9) DESC, k.attribute_id ASC
        ) AS gain_rank,
        row_number() OVER (
            PARTITION BY k.kind ORDER BY k.raw_value_count ASC, k.maximum DESC, k.attribute_id ASC
        ) AS snapshot_rank,
        row_number() OVER (
            PARTITION BY k.kind, i.attribute_id IS NULL ORDER BY k.raw_value_count DESC, k.attribute_id ASC
        ) AS code_rank
    FROM kinds AS k
    INNER JOIN attribute_scores AS s ON k.attribute_id = s.attribute_id
    LEFT JOIN integers AS i ON k.attribute_id = i.attribute_id
    WHERE
        k.is_binned AND (k.kind = 'date' OR (k.kind = 'number' AND k.raw_value_count > 2))
        AND k.attribute_id NOT IN (SELECT p.attribute_id FROM date_parts AS p)
),

flagged AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY kind) > 1 AND CASE kind
            WHEN 'number' THEN gain_rank <= $max_numbers
            ELSE snapshot_rank = 1 OR (gain_rank <= $max_dates AND minimum < maximum)
        END AS is_paired,
        is_integer AND code_rank <= $max_codes AS may_be_code
    FROM ranked
)

SELECT
    attribute_id, kind, is_paired, may_be_code, raw_value_count, maximum - minimum AS spread,
    row_number() OVER (
        ORDER BY CASE kind WHEN 'date' THEN minimum ELSE indicator(minimum = 0) END DESC, maximum DESC, attribute_id ASC
    ) AS operand_rank
FROM flagged
WHERE is_paired OR may_be_code
