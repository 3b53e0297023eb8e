-- One step of Euclid's algorithm: the least distance from a weight to a multiple of `divisor`, or NULL if every weight
-- is within `tolerance` of one.
-- One row per step.
-- Reads: distinct_weights. Parameters: divisor, tolerance.
WITH remainders AS (
    SELECT abs(row_weight - $divisor * floor(row_weight / $divisor + 0.5)) AS remainder
    FROM distinct_weights
)

SELECT min(remainder) AS remainder FROM remainders
WHERE remainder > $tolerance
