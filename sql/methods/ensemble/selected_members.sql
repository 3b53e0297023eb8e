-- What decides each row: a member, the vote or the regression. That depends only on the members' predictions.
-- In series, it is the best member that is confident. If none is, it is k-means, or without k-means the best member.
-- One row per input row.
-- Reads: member_ranking, predictions. Parameters: scheme.
WITH prioritized AS (
    SELECT
        p.row_id, p.member, p.class_id, p.probability,
        row_number() OVER (
            PARTITION BY p.row_id
            ORDER BY CASE WHEN p.member = 'kmeans' THEN 2 WHEN p.probability >= 0.8 THEN 1 ELSE 3 END, r.rank
        ) AS priority
    FROM predictions AS p
    INNER JOIN member_ranking AS r ON p.member = r.member
),

by_row AS (
    SELECT
        row_id,
        max(CASE WHEN priority = 1 THEN member END) AS serial_member,
        min(class_id) = max(class_id) AS is_unanimous,
        bool_or(member = 'naive_bayes' AND probability > 0.6) AS passes_gate
    FROM prioritized
    GROUP BY row_id
)

SELECT
    row_id,
    CASE $scheme
        WHEN 'parallel' THEN 'vote'
        WHEN 'serial' THEN serial_member
        WHEN 'gated' THEN CASE WHEN passes_gate THEN serial_member ELSE 'vote' END
        WHEN 'parallel_serial' THEN CASE WHEN is_unanimous THEN 'vote' ELSE serial_member END
        WHEN 'corrected' THEN CASE WHEN is_unanimous THEN 'vote' ELSE 'regression' END
    END AS member
FROM by_row
