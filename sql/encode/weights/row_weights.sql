-- Each row's weight in the three units that `RowWeights` describes. All are quantized, and none is 0.
-- One row per row with a positive weight.
-- Reads: fields. Parameters: divisor, frequency_step, is_aggregated, max_weight, mean_weight.
WITH bounded AS (
    -- An unlabelled row may be above `max_weight`.
    SELECT
        row_id, label_key(as_text(label)) AS key, clamp(row_weight, $max_weight * 1e-15, $max_weight) AS row_weight
    FROM fields
),

scaled AS (
    SELECT
        row_id,
        key,
        greatest(quantize(row_weight / $mean_weight), 1.0 / $QUANTIZATION_SCALE) AS weight,
        greatest(floor(row_weight / $divisor + 0.5), 1) AS multiple
    FROM bounded
),

class_maxima AS (
    SELECT key, max(weight) AS weight FROM scaled
    GROUP BY key
),

class_scales AS (
    SELECT
        s.key,
        sum(quantize_fine(s.weight / m.weight)) / sum(quantize_fine(pow(s.weight / m.weight, 2))) / min(m.weight)
            AS scale
    FROM scaled AS s
    INNER JOIN class_maxima AS m ON s.key = m.key
    GROUP BY s.key
)

SELECT
    s.row_id,
    s.weight,
    s.multiple * $frequency_step AS frequency,
    CASE
        WHEN $is_aggregated THEN s.multiple
        ELSE greatest(quantize(s.weight * coalesce(c.scale, 1)), 1.0 / $QUANTIZATION_SCALE)
    END AS effective_weight
FROM scaled AS s
LEFT JOIN class_scales AS c ON s.key = c.key
