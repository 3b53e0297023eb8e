-- An attribute's weight is its fraction of the signature's bits. Its score is its bias-corrected gain.
-- An attribute that is not `selected` has no coefficients.
-- One row per attribute.
-- Reads: attribute_masks, attribute_scores, coefficients, gains. Parameters: signature_bits.
SELECT
    g.attribute_id, s.information_gain, g.gain AS score,
    row_number() OVER (ORDER BY g.gain DESC, g.attribute_id ASC) AS rank,
    1.0 * coalesce(m.bit_count, 0) / $signature_bits AS weight,
    -g.attribute_id IN (SELECT c.value_id FROM coefficients AS c) AS selected
FROM gains AS g
INNER JOIN attribute_scores AS s ON g.attribute_id = s.attribute_id
LEFT JOIN attribute_masks AS m ON g.attribute_id = m.attribute_id
