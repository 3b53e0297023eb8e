-- How many rows each minimum confidence would answer, and the accuracy on those. A minimum that answers the same
-- rows as a lower one, or none, is left out.
-- One row per minimum.
-- Reads: confidences.
WITH reached AS (
    SELECT
        cast(m.thousandths AS DOUBLE) / 1000 AS minimum, sum(c.n) AS n, sum(c.correct) AS correct,
        count(*) AS confidence_count
    FROM confidences AS c
    CROSS JOIN (
        VALUES (0), (100), (200), (300), (400), (500), (600), (700), (800), (900), (950), (980), (990), (999)
    ) AS m (thousandths)
    WHERE c.confidence >= cast(m.thousandths AS DOUBLE) / 1000
    GROUP BY m.thousandths
)

SELECT
    min(minimum) AS min_confidence,
    round_count(max(n)) AS answered,
    max(n) / max(max(n)) OVER () AS coverage,
    max(correct) / max(n) AS accuracy
FROM reached
GROUP BY confidence_count
ORDER BY confidence_count DESC
