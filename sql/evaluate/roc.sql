-- What each threshold would do: the ROC and precision-recall curves of the positive class, or of every class
-- against the rest. A threshold is shown if it is the highest, or passes another thousandth of the rows or of the
-- class's own rows, which is what keeps a rare class's curve fine at the top.
-- One row per class and threshold.
-- Reads: curves, labels. Parameters: positive_id.
SELECT
    l.class,
    c.probability AS threshold,
    round_count(c.flagged) AS flagged,
    c.true_positives / c.flagged AS precision,
    c.true_positives / nullif(c.total_positives, 0) AS recall,
    (c.flagged - c.true_positives) / nullif(c.total_rows - c.total_positives, 0) AS false_positive_rate,
    2 * c.true_positives / (c.flagged + c.total_positives) AS f1
FROM curves AS c
INNER JOIN labels AS l ON c.class_id = l.class_id
WHERE
    $positive_id IN (0, c.class_id)
    AND (
        c.flagged = c.n
        OR floor(1000 * c.flagged / c.total_rows) > floor(1000 * (c.flagged - c.n) / c.total_rows)
        OR floor(1000 * c.true_positives / greatest(c.total_positives, c.unit))
        > floor(1000 * (c.true_positives - c.positives) / greatest(c.total_positives, c.unit))
    )
ORDER BY c.class_id ASC, c.probability DESC
