-- The segment of each value of the column to evaluate by. Dates go by month, or by day if all lie within 31 days.
-- Numbers go in ranges of a tenth of the rows if there are over 1,000, or over 50 with under 20 rows each. Any other
-- value is a segment of its own.
-- One row per raw value.
-- Reads: fields.
WITH raw_values AS (
    SELECT
        coalesce(as_text(segment), '') AS raw_value,
        to_lowercase(trim_whitespace(coalesce(min(as_text(normalized_segment)), ''))) AS normalized,
        count(*) AS n
    FROM fields
    GROUP BY coalesce(as_text(segment), '')
),

parsed AS (
    SELECT
        raw_value,
        n,
        is_empty(normalized) AS is_missing,
        is_blank(normalized) AS is_blank,
        parse_day(normalized) AS days,
        parse_number(normalized) AS number
    FROM raw_values
),

column_profile AS (
    SELECT
        count(days) > 0 AND count(days) = sum(indicator(NOT is_blank)) AS are_dates,
        count(number) > 0 AND count(number) = sum(indicator(NOT is_blank)) AS are_numbers,
        CASE WHEN max(days) - min(days) < 31 THEN 10 ELSE 7 END AS date_width,
        count(DISTINCT number) > clamp(sum(n) / 20, 50, 1000) AS needs_bins,
        sum(n * indicator(number IS NOT NULL)) AS number_rows
    FROM parsed
),

keyed AS (
    SELECT
        p.raw_value,
        p.number,
        CASE
            WHEN f.are_dates AND p.days IS NULL THEN NULL
            WHEN f.are_dates THEN as_text(left(format_day(p.days), f.date_width))
            WHEN NOT f.are_numbers AND NOT p.is_missing THEN trim_whitespace(p.raw_value)
        END AS text_key,
        CASE
            WHEN f.are_numbers AND f.needs_bins AND p.number IS NOT NULL
                THEN ceil(10.0 * sum(p.n) OVER (ORDER BY p.number) / f.number_rows)
            WHEN f.are_numbers THEN p.number
        END AS numeric_key
    FROM parsed AS p
    CROSS JOIN column_profile AS f
),

bounds AS (
    SELECT
        raw_value,
        text_key,
        numeric_key,
        first_value(raw_value) OVER (PARTITION BY text_key, numeric_key ORDER BY number ASC, raw_value ASC)
            AS lowest,
        first_value(raw_value) OVER (PARTITION BY text_key, numeric_key ORDER BY number DESC, raw_value ASC)
            AS highest
    FROM keyed
)

SELECT
    raw_value,
    dense_rank() OVER (ORDER BY numeric_key, in_byte_order(text_key)) AS segment_id,
    CASE
        WHEN numeric_key IS NULL THEN coalesce(text_key, '(missing)')
        WHEN lowest = highest THEN normalize_text(lowest)
        ELSE shorten_number(trim_whitespace(lowest)) || ' to ' || shorten_number(trim_whitespace(highest))
    END AS segment
FROM bounds
