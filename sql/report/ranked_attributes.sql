-- The attributes by their fraction of the total importance. Those with 2% lead, and the first if it has any.
-- One row per attribute.
-- Reads: importances, kinds.
WITH fractions AS (
    SELECT
        attribute_id,
        coalesce(round_to_scale(raw_importance / nullif(sum(raw_importance) OVER (), 0), 1e9), 0) AS importance
    FROM importances
),

ranked AS (
    SELECT *, row_number() OVER (ORDER BY importance DESC, attribute_id ASC) AS rank FROM fractions
)

SELECT
    r.rank, r.attribute_id, k.attribute, k.kind, r.importance,
    r.importance >= 0.02 OR (r.rank = 1 AND r.importance > 0) AS is_leading
FROM ranked AS r
INNER JOIN kinds AS k ON r.attribute_id = k.attribute_id
