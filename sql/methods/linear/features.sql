-- The design matrix, by value. A category, or a missing number, is a one-hot feature. The bins of a number share a
-- smooth basis: a slope, and cosines that decay with frequency. Features are scaled by their attribute's gain, so the
-- L2 penalty holds uninformative attributes near 0. Past `max_entries`, the rarest categories and the weakest
-- attributes have no features.
-- One row per value and feature.
-- Reads: bin_ordinals, gains, sample, sample_values, series. Parameters: class_count, cosine_variance, is_binary,
-- max_entries.
WITH frequencies AS (
    SELECT value_id, sum(weight) / (SELECT sum(s.weight) FROM sample AS s) AS frequency FROM sample_values
    GROUP BY value_id
),

scales AS (
    -- A binary model's one logit is the difference of two, and has twice the variance.
    SELECT attribute_id, gain, sqrt((1 + indicator($is_binary)) * gain / avg(gain) OVER ()) AS scale FROM gains
),

ranked AS (
    SELECT
        b.*, g.scale, coalesce(f.frequency, 0) AS frequency,
        sum(CASE WHEN b.is_bin THEN least(b.bin_count, $MAX_COSINES + 1) ELSE 4 END) OVER (
            ORDER BY
                g.gain * CASE WHEN b.is_bin THEN 1 ELSE f.frequency END DESC,
                b.attribute_id ASC, CASE WHEN b.is_bin THEN 0 ELSE b.value_id END ASC
        ) AS entry_count
    FROM bin_ordinals AS b
    INNER JOIN scales AS g ON b.attribute_id = g.attribute_id
    LEFT JOIN frequencies AS f ON b.value_id = f.value_id
    WHERE b.is_bin OR f.frequency > 0
),

scaled AS (
    SELECT * FROM ranked
    WHERE entry_count * $class_count <= $max_entries
),

centered AS (
    SELECT
        *,
        scaled_mean - sum(frequency * scaled_mean) OVER (PARTITION BY attribute_id)
        / greatest(sum(frequency) OVER (PARTITION BY attribute_id), 1e-12) AS deviation
    FROM scaled
    WHERE is_bin AND bin_count > 1
),

standardized AS (
    SELECT
        *,
        deviation / sqrt(greatest(sum(frequency * deviation * deviation) OVER (PARTITION BY attribute_id), 1e-12))
            AS z_score
    FROM centered
)

SELECT
    b.value_id, b.attribute_id, b.frequency, -$FEATURE_SPAN * b.attribute_id - s.n AS feature_id,
    b.scale * CASE
        WHEN s.n = 0 THEN sqrt(0.5) * clamp(b.z_score, -100, 100)
        ELSE sqrt($cosine_variance) * cos(pi() * s.n * (b.bin + 0.5) / b.bin_count) / s.n
    END AS x
FROM standardized AS b
INNER JOIN series AS s ON s.n < least(b.bin_count, $MAX_COSINES + 1)
UNION ALL
SELECT value_id, attribute_id, frequency, value_id AS feature_id, scale * sqrt(2.0) AS x FROM scaled
WHERE NOT is_bin
UNION ALL
SELECT 0 AS value_id, 0 AS attribute_id, 0.0 AS frequency, 0 AS feature_id, sqrt(1.0 + indicator($is_binary)) AS x
