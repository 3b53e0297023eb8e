-- The integers 0 to 255, with no engine-specific generator.
-- One row per number.
WITH digits AS (
    SELECT d FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15)) AS v (d)
)

SELECT 16 * high.d + low.d AS n
FROM digits AS high
CROSS JOIN digits AS low
