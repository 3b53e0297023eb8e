-- The population stability index of each attribute over the model's bins: the sum of
-- (actual - expected) ln(actual / expected). Values under 0.5% of training are pooled, so that a column of postcodes
-- does not drift by chance, unless they are now common. The expected share of unseen values is Good-Turing's:
-- that of the values which training saw once. For a date that has passed the training range, and for a date's
-- calendar parts, the only buckets are present, missing and too early. But a stale date's later values count as unseen.
-- One row per attribute.
-- Reads: counts, domain, kinds, stale_dates, value_counts. Parameters: calendar_attribute_ids.
WITH collapsed_attributes AS (
    SELECT attribute_id FROM value_counts
    GROUP BY attribute_id
    HAVING sum(row_count * is_after_range) >= 0.05 * sum(row_count) OR attribute_id IN ($calendar_attribute_ids)
),

totals AS (
    SELECT attribute_id, value_id, sum(row_count) AS row_count FROM counts
    GROUP BY attribute_id, value_id
),

training_shares AS (
    SELECT
        c.attribute_id,
        CASE WHEN m.attribute_id IS NULL OR d.key = '' THEN c.value_id ELSE -2 END AS value_id,
        c.row_count,
        c.row_count / sum(c.row_count) OVER (PARTITION BY c.attribute_id) AS share
    FROM totals AS c
    LEFT JOIN collapsed_attributes AS m ON c.attribute_id = m.attribute_id
    LEFT JOIN domain AS d ON c.value_id = d.value_id
),

input_shares AS (
    SELECT
        v.attribute_id,
        CASE
            WHEN m.attribute_id IS NULL OR v.is_missing THEN v.value_id
            WHEN v.is_out_of_range = 1 OR (v.is_after_range = 1 AND s.attribute_id IS NOT NULL) THEN 0
            ELSE -2
        END AS value_id,
        v.row_count,
        v.row_count / sum(v.row_count) OVER (PARTITION BY v.attribute_id) AS share,
        v.value_id = 0 AND NOT v.is_missing AS is_unseen,
        v.is_missing,
        v.is_out_of_range + v.is_after_range AS is_out_of_range
    FROM value_counts AS v
    LEFT JOIN collapsed_attributes AS m ON v.attribute_id = m.attribute_id
    LEFT JOIN stale_dates AS s ON v.attribute_id = s.attribute_id
),

combined AS (
    SELECT attribute_id, value_id, share AS expected, 0.0 AS actual, row_count AS training_rows, 0 AS input_rows
    FROM training_shares
    UNION ALL
    SELECT attribute_id, value_id, 0.0 AS expected, share AS actual, 0 AS training_rows, row_count AS input_rows
    FROM input_shares
),

pooled AS (
    SELECT
        attribute_id,
        CASE
            WHEN sum(training_rows) = 0 THEN 0
            WHEN sum(expected) >= 0.005 OR (sum(actual) >= 0.05 AND sum(input_rows) >= 10) THEN value_id
            ELSE -1
        END AS bucket,
        sum(expected) AS expected,
        sum(actual) AS actual,
        sum(expected) * indicator(sum(training_rows) = 1 AND sum(expected) < 0.005) AS singleton_share
    FROM combined
    GROUP BY attribute_id, value_id
),

buckets AS (
    SELECT
        attribute_id,
        greatest(
            sum(expected) + sum(sum(singleton_share)) OVER (PARTITION BY attribute_id) * indicator(bucket = 0)
            - sum(singleton_share), 1e-4
        ) AS expected,
        greatest(sum(actual), 1e-4) AS actual
    FROM pooled
    GROUP BY attribute_id, bucket
),

stability AS (
    SELECT attribute_id, round_to_scale(sum((actual - expected) * ln(actual / expected)), 1e12) AS psi FROM buckets
    GROUP BY attribute_id
),

unusual_shares AS (
    SELECT
        attribute_id,
        sum(share * indicator(is_unseen)) AS unseen_share,
        sum(share * indicator(is_missing)) AS missing_share,
        sum(share * is_out_of_range) AS out_of_range_share
    FROM input_shares
    GROUP BY attribute_id
)

SELECT
    k.attribute_id,
    k.attribute,
    coalesce(s.psi + 0 * o.missing_share, raise_input_error('the input has no rows to compare with training')) AS psi,
    o.unseen_share,
    o.missing_share,
    coalesce(t.share, 0) AS training_missing_share,
    o.out_of_range_share
FROM kinds AS k
INNER JOIN stability AS s ON k.attribute_id = s.attribute_id
LEFT JOIN unusual_shares AS o ON k.attribute_id = o.attribute_id
LEFT JOIN domain AS d ON k.attribute_id = d.attribute_id AND d.key = ''
LEFT JOIN training_shares AS t ON d.value_id = t.value_id
