-- The date parts that are informative enough to be attributes. Training must span the part's cycle about twice, and the
-- class distribution must depend on it significantly, by a G-test corrected for overdispersion between days. On a large
-- table with times of day, the hour and the weekday are not tested: they may matter only in an interaction.
-- One row per date attribute and such part.
-- Reads: kinds, parsed, raw_class_counts.
WITH days AS (
    SELECT t.attribute_id, p.day, t.class_id, t.row_count, k.maximum - k.minimum AS span
    FROM raw_class_counts AS t
    INNER JOIN kinds AS k ON t.attribute_id = k.attribute_id AND k.kind = 'date'
    INNER JOIN parsed AS p ON t.attribute_id = p.attribute_id AND t.raw_value = p.raw_value
    WHERE p.day IS NOT NULL
),

hours AS (
    SELECT attribute_id, floor(day * 24 + 1e-7) / 24 + 0.02 AS day, class_id, span, sum(row_count) AS row_count
    FROM days
    GROUP BY attribute_id, floor(day * 24 + 1e-7) / 24 + 0.02, class_id, span
),

cells AS (
    SELECT
        h.attribute_id,
        p.part,
        CASE p.part
            WHEN 'hour' THEN as_text(get_hour(h.day))
            WHEN 'weekday' THEN as_text(get_weekday(h.day))
            WHEN 'day of month' THEN as_text(get_day_of_month(h.day))
            WHEN 'month' THEN as_text(get_month(h.day))
            ELSE as_text(floor(h.day))
        END AS value,
        h.class_id,
        h.row_count
    FROM hours AS h
    CROSS JOIN (
        VALUES ('day', 0.0), ('hour', 1.5), ('weekday', 13.0), ('day of month', 55.0), ('month', 540.0)
    ) AS p (part, min_span)
    WHERE h.span >= p.min_span
),

counted AS (
    SELECT
        attribute_id,
        part,
        value,
        class_id,
        sum(row_count) AS n,
        sum(sum(row_count)) OVER (PARTITION BY attribute_id, part) AS total_rows,
        1.0 * sum(sum(row_count)) OVER (PARTITION BY attribute_id, part, value)
        * sum(sum(row_count)) OVER (PARTITION BY attribute_id, part, class_id) AS expected
    FROM cells
    GROUP BY attribute_id, part, value, class_id
),

tested AS (
    SELECT
        attribute_id,
        part,
        min(total_rows) AS total_rows,
        round_to_scale(2 * sum(n * ln(1.0 * n * total_rows / expected)), 1e6) AS g_statistic,
        round_to_scale(sum(1.0 * n * n * total_rows / expected) - min(total_rows), 1e6) AS chi_square,
        (count(DISTINCT value) - 1) * (count(DISTINCT class_id) - 1) AS df,
        max(indicator(part = 'hour' AND count(DISTINCT value) > 2)) OVER (PARTITION BY attribute_id) AS has_hours
    FROM counted
    GROUP BY attribute_id, part
)

SELECT p.attribute_id, p.part
FROM tested AS p
INNER JOIN tested AS d ON p.attribute_id = d.attribute_id AND d.part = 'day'
WHERE
    p.part <> 'day' AND p.df > 0 AND CASE
        WHEN p.has_hours = 1 AND p.total_rows >= 2000 AND p.part IN ('hour', 'weekday') THEN TRUE
        WHEN p.part = 'hour' THEN p.g_statistic > chi_square_critical_value(p.df)
        WHEN d.df >= 1.5 * p.df
            THEN
                p.g_statistic > chi_square_critical_value(p.df)
                * greatest((d.chi_square - p.chi_square) / (d.df - p.df), 1)
    END
ORDER BY p.attribute_id, in_byte_order(p.part)
