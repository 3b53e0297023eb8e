-- The highest level at which a hash join is cheaper than the scan, from the fraction of pairs that collide under its
-- masks among about 500 patterns. A small model uses level 0 only. The last level returns nearly every colliding pair,
-- so its limit is much lower.
-- One row per fit.
-- Reads: masks, patterns. Parameters: selected_count, word_count.
WITH sampled AS (
    SELECT codes__word FROM patterns
    WHERE pattern_id % (SELECT count(*) // 500 + 1 FROM patterns AS p) = 0
),

collisions AS (
    SELECT m.level, count(*) * (count(*) - 1) AS pairs
    FROM sampled AS p
    CROSS JOIN masks AS m
    GROUP BY m.level, m.mask_id, p.codes__word & m.mask__word
),

unselective_levels AS (
    SELECT level FROM collisions
    GROUP BY level
    HAVING
        sum(pairs)
        > CASE WHEN level < $ATTRIBUTE_GROUPS - 1 THEN 0.5 ELSE 0.001 END * pow((SELECT count(*) FROM sampled), 2)
)

SELECT
    CASE
        WHEN (SELECT count(*) FROM patterns) < $MIN_HASHED_PATTERNS THEN 0
        ELSE greatest(least(coalesce(min(level), $ATTRIBUTE_GROUPS), $selected_count, $ATTRIBUTE_GROUPS) - 1, 0)
    END AS max_level
FROM unselective_levels
