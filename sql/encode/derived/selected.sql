-- The derived attributes: the codes, and each pair's best operation if it is significant and beats both operands. A
-- difference of dates that is about as informative as the date with more values replaces it, as `replaced_id`.
-- One row per derived attribute, numbered after the others.
-- Reads: code_scores, kinds, operands, pair_scores. Parameters: included_ids, max_attribute_id, max_derived.
WITH compared AS (
    SELECT
        p.*,
        p.excess - greatest(a.excess, b.excess, 0) AS gain,
        CASE WHEN l.raw_value_count > r.raw_value_count THEN p.left_id ELSE p.right_id END AS finer_id,
        l.spread = 0 OR r.spread = 0
        OR p.excess >= 0.7 * CASE WHEN l.raw_value_count > r.raw_value_count THEN a.excess ELSE b.excess END
            AS can_replace
    FROM pair_scores AS p
    INNER JOIN pair_scores AS a ON p.left_id = a.left_id AND p.baseline = a.baseline AND a.operation = 'identity'
    INNER JOIN pair_scores AS b ON p.right_id = b.left_id AND p.baseline = b.baseline AND b.operation = 'identity'
    INNER JOIN operands AS l ON p.left_id = l.attribute_id
    INNER JOIN operands AS r ON p.right_id = r.attribute_id
    WHERE p.operation <> 'identity'
),

significant AS (
    SELECT
        left_id, right_id, operation, gain, indicator(baseline = 'prior') * 2 AS priority,
        CASE WHEN baseline = 'prior' AND finer_id NOT IN ($included_ids) THEN finer_id END AS replaced_id
    FROM compared
    WHERE CASE baseline WHEN 'prior' THEN can_replace AND excess > critical_excess ELSE gain > critical_excess END
    UNION ALL
    SELECT
        attribute_id AS left_id, attribute_id AS right_id, 'category' AS operation, excess AS gain, 1 AS priority,
        NULL AS replaced_id
    FROM code_scores
),

named AS (
    SELECT
        s.*,
        l.attribute || CASE s.operation
            WHEN 'category' THEN ' (category)'
            WHEN 'ratio' THEN ' / ' || r.attribute
            WHEN 'product' THEN ' * ' || r.attribute
            ELSE ' - ' || r.attribute || CASE l.kind WHEN 'date' THEN ' (days)' ELSE '' END
        END AS name,
        row_number() OVER (PARTITION BY s.left_id, s.right_id ORDER BY s.priority DESC, s.gain DESC, s.operation ASC)
            AS pair_rank
    FROM significant AS s
    INNER JOIN kinds AS l ON s.left_id = l.attribute_id
    INNER JOIN kinds AS r ON s.right_id = r.attribute_id
),

names AS (
    SELECT to_lowercase(trim(attribute)) AS folded_name FROM kinds
),

renamed AS (
    SELECT
        n.*,
        row_number() OVER (PARTITION BY n.name ORDER BY n.left_id, n.right_id) AS name_rank,
        n.name || CASE WHEN c.folded_name IS NULL THEN '' ELSE ' (derived)' END AS attribute
    FROM named AS n
    LEFT JOIN names AS c ON to_lowercase(trim(n.name)) = c.folded_name
    WHERE n.pair_rank = 1
),

numbered AS (
    SELECT *, row_number() OVER (ORDER BY priority DESC, gain DESC, left_id ASC, right_id ASC) AS rank
    FROM renamed
    WHERE name_rank = 1 AND to_lowercase(trim(attribute)) NOT IN (SELECT c.folded_name FROM names AS c)
)

SELECT
    cast(k.last_id + n.rank AS INTEGER) AS attribute_id, n.attribute, n.operation, n.left_id, n.right_id, n.replaced_id
FROM numbered AS n
CROSS JOIN (SELECT max(attribute_id) AS last_id FROM kinds) AS k
WHERE n.rank <= $max_derived AND k.last_id + n.rank <= $max_attribute_id
