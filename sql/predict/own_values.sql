-- Each cell's own value as text. A number has 4 significant digits or all of its integer digits, with no exponent and
-- no trailing zeros after the point. It is built from an integer, since each engine prints a double differently.
-- From 1e18 on, which a BIGINT cannot hold, the digits after the 15th are zeros. As in the encoder, 1e300 is infinite.
-- One row per row of `parsed_values`.
-- Reads: parsed_values.
WITH magnitudes AS (
    SELECT *, CASE WHEN abs(number) >= 1e-300 THEN least(abs(number), 1e300) ELSE 0 END AS magnitude FROM parsed_values
),

exponents AS (
    SELECT *, cast(floor(ln(coalesce(nullif(magnitude, 0), 1)) / ln(10.0)) AS INTEGER) AS exponent FROM magnitudes
),

scales AS (
    SELECT *, greatest(3 - exponent, 0) AS decimals, indicator(exponent > 17) * (exponent - 14) AS zeros FROM exponents
),

rounded AS (
    SELECT
        *,
        repeat('0', decimals) || as_text(round_count(magnitude * pow(10.0, decimals - zeros))) || repeat('0', zeros)
            AS digits
    FROM scales
)

SELECT
    *,
    CASE
        WHEN is_missing THEN '(missing)'
        WHEN number IS NULL THEN coalesce(own_text, bin)
        ELSE CASE WHEN number <= -1e-300 THEN '-' ELSE '' END || CASE
            WHEN magnitude = 1e300 THEN 'inf'
            ELSE
                regexp_sub(left(digits, length(digits) - decimals), '^0+([0-9])', '#1')
                || regexp_sub('.' || right(digits, decimals), '[.]?0*$', '')
        END
    END AS own_value
FROM rounded
