-- Assigns the bits of a signature to splits, by systematic sampling on their integer weights. The Hamming distance
-- between signatures then approximates the weighted distance.
-- One row per bit.
-- Reads: group_weights, series, splits. Parameters: signature_bits.
WITH weighted AS (
    SELECT s.*, cast(floor(1e7 * s.weight * exp(g.log_weight) + 0.5) AS BIGINT) + 1 AS mass
    FROM splits AS s
    INNER JOIN group_weights AS g ON s.split_group = g.split_group
),

cumulative AS (
    SELECT
        *, sum(mass) OVER (ORDER BY split_group, dimension, coordinate) AS cumulative_mass, sum(mass) OVER () AS total
    FROM weighted
),

bit_ranges AS (
    SELECT
        *,
        (2 * $signature_bits * (cumulative_mass - mass) + total) // (2 * total) AS first_bit,
        (2 * $signature_bits * cumulative_mass + total) // (2 * total) AS next_bit
    FROM cumulative
)

SELECT
    r.attribute_id, r.split_group, r.dimension, r.coordinate, r.mismatch_rate,
    s.n // $WORD_BITS AS word, shift_left(1, s.n % $WORD_BITS) AS bit
FROM bit_ranges AS r
INNER JOIN series AS s ON r.first_bit <= s.n AND r.next_bit > s.n
WHERE r.next_bit > r.first_bit
