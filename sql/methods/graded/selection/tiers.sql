-- Ranks the attributes by the variance that they add to the logits of training rows. Tier 0 has the first
-- `min_attributes`, and each later tier makes the total larger by a factor of `tier_ratio`.
-- One row per attribute.
-- Reads: bin_ordinals, coefficients. Parameters: min_attributes, tier_ratio.
WITH variances AS (
    SELECT b.attribute_id, sum(quantize_fine(b.share * coalesce(c.coefficient * c.coefficient, 0))) AS variance
    FROM bin_ordinals AS b
    LEFT JOIN coefficients AS c ON b.value_id = c.value_id
    GROUP BY b.attribute_id
),

ranked AS (
    SELECT attribute_id, row_number() OVER (ORDER BY quantize(variance) DESC, attribute_id ASC) AS rank FROM variances
)

SELECT attribute_id, cast(greatest(ceil(ln(rank / $min_attributes) / ln($tier_ratio) - 1e-9), 0) AS INTEGER) AS tier
FROM ranked
