-- The operations to test on each pair of operands. A difference of numbers needs similar scales. An `identity` is an
-- operand alone, which its pairs must beat. A difference of dates is also tested against the class prior, because the
-- linear model may already imitate it with the raw dates.
-- One row per pair, operation and baseline.
-- Reads: operands.
SELECT
    row_number() OVER (ORDER BY a.attribute_id, b.attribute_id, o.operation, o.baseline) AS candidate_id,
    a.attribute_id AS left_id,
    b.attribute_id AS right_id,
    o.operation,
    o.baseline
FROM operands AS a
INNER JOIN operands AS b ON a.kind = b.kind AND a.operand_rank <= b.operand_rank
CROSS JOIN (
    VALUES
        ('identity', 'linear'), ('identity', 'prior'), ('difference', 'linear'), ('difference', 'prior'),
        ('product', 'linear'), ('ratio', 'linear')
) AS o (operation, baseline)
WHERE
    a.is_paired AND b.is_paired AND (o.operation = 'identity') = (a.attribute_id = b.attribute_id) AND CASE
        WHEN a.kind = 'date' THEN o.operation IN ('identity', 'difference')
        WHEN o.operation = 'difference'
            THEN o.baseline = 'linear' AND greatest(a.spread, b.spread) <= 8 * least(a.spread, b.spread)
        ELSE o.baseline = 'linear'
    END
