-- Every value that an attribute can take: its bins (low < number <= high), its categories, and missing if training had
-- it. `code` counts from 1 within the attribute. `value` is for display, and is built from raw values.
-- One row per attribute and value.
-- Reads: keyed_values, kinds, thresholds. Parameters: total_row_count.
WITH edges AS (
    SELECT attribute_id, bin_threshold FROM thresholds
    UNION ALL
    SELECT attribute_id, 1e308 AS bin_threshold FROM kinds
    WHERE is_binned AND exclusion_reason IS NULL
),

ranges AS (
    SELECT
        attribute_id,
        coalesce(lag(bin_threshold) OVER (PARTITION BY attribute_id ORDER BY bin_threshold), -1e308) AS low,
        bin_threshold AS high
    FROM edges
),

spans AS (
    SELECT
        r.attribute_id,
        r.key,
        r.exact,
        coalesce(b.low, -1e308) AS low,
        coalesce(b.high, 1e308) AS high,
        min(r.number) AS minimum,
        max(r.number) AS maximum,
        -- Summing fractions keeps the mean of huge numbers finite.
        sum(r.number * (r.row_count / $total_row_count)) / sum(r.row_count / $total_row_count) AS mean
    FROM keyed_values AS r
    LEFT JOIN ranges AS b
        ON r.attribute_id = b.attribute_id AND r.key = '#' AND r.number > b.low AND r.number <= b.high
    GROUP BY r.attribute_id, r.key, r.exact, b.low, b.high
),

endpoints AS (
    SELECT *, minimum AS number FROM spans
    UNION ALL
    SELECT *, maximum AS number FROM spans
    WHERE maximum > minimum
),

with_raw_values AS (
    SELECT
        e.*,
        coalesce(as_text(r.typed_number), trim_whitespace(r.raw_value)) AS raw_value,
        row_number() OVER (
            PARTITION BY e.attribute_id, e.key, e.exact, e.low
            ORDER BY e.number ASC, r.row_count DESC, in_byte_order(trim_whitespace(r.raw_value))
        ) AS rank
    FROM endpoints AS e
    INNER JOIN keyed_values AS r ON e.attribute_id = r.attribute_id AND e.key = r.key AND e.number = r.number
),

described AS (
    SELECT
        attribute_id,
        key,
        exact,
        low,
        high,
        min(raw_value) FILTER (WHERE rank = 1) AS first_raw_value,
        min(raw_value) FILTER (WHERE number = maximum) AS last_raw_value,
        min(minimum) < min(maximum) AS is_range,
        clamp(min(mean), min(minimum), min(maximum)) AS mean
    FROM with_raw_values
    GROUP BY attribute_id, key, exact, low, high
)

SELECT
    cast(row_number() OVER (ORDER BY attribute_id, in_byte_order(key), exact, low) AS INTEGER) AS value_id,
    attribute_id,
    cast(row_number() OVER (PARTITION BY attribute_id ORDER BY in_byte_order(key), exact, low) AS INTEGER) AS code,
    key,
    exact,
    low,
    high,
    CASE
        WHEN key = '' THEN '(missing)'
        WHEN is_range THEN shorten_number(first_raw_value) || ' to ' || shorten_number(last_raw_value)
        WHEN key = '#' THEN shorten_number(first_raw_value)
        ELSE first_raw_value
    END AS value,
    is_range,
    mean
FROM described
