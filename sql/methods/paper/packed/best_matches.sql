-- The patterns with the highest match count, and the summed weights of the attributes that match.
-- One row per query and best match.
-- Reads: bit_fields, nearest. Parameters: selected_count, selected_points, word_count.
WITH differences AS (
    SELECT DISTINCT differs__word FROM nearest
),

mismatches AS (
    SELECT
        d.differs__word,
        sum(indicator(any_over(f.word = $word_index AND (d.differs__word & f.guard_mask) <> 0)) * f.points) AS points
    FROM differences AS d
    CROSS JOIN bit_fields AS f
    GROUP BY d.differs__word
)

SELECT
    n.query_id,
    n.pattern_id,
    n.class_id,
    n.row_count,
    cast($selected_count - sum_over(popcount(n.differs__word)) AS INTEGER) AS match_count,
    cast($selected_points - m.points AS BIGINT) AS points
FROM nearest AS n
INNER JOIN mismatches AS m ON all_over(n.differs__word = m.differs__word)
