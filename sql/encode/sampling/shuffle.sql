-- A seeded shuffle of the labelled rows that does not depend on their order: `shuffle_rank` counts from 1. Rows are
-- first numbered by a fingerprint of their codes, so that duplicates get different numbers and are shuffled apart. The
-- fingerprint omits free text, so `tie_breaks` includes it.
-- One row per labelled row.
-- Distributed windows: numbered, result.
-- Reads: domain, fields, label_codes, row_codes. Parameters: is_weighted, seed, tie_breaks.
WITH by_value AS (
    SELECT value_id, hash_seeded(1, value_id) * 4096 + hash_seeded(2, value_id) % 4096 AS fingerprint FROM domain
),

by_row AS (
    SELECT c.row_id, cast(sum(v.fingerprint * (1 + c.sub_bin)) AS BIGINT) AS fingerprint
    FROM row_codes AS c
    INNER JOIN by_value AS v ON c.value_id = v.value_id
    GROUP BY c.row_id
),

numbered AS (
    SELECT
        p.row_id, l.class_id, p.fingerprint, CASE WHEN $is_weighted THEN f.weight ELSE 1.0 END AS weight,
        row_number() OVER (ORDER BY p.fingerprint, l.class_id, $tie_breaks) AS number
    FROM by_row AS p
    INNER JOIN fields AS f ON p.row_id = f.row_id
    INNER JOIN label_codes AS l ON as_text(f.label) = l.label
)

SELECT
    row_id, class_id, fingerprint, weight,
    row_number() OVER (ORDER BY hash_seeded($seed, number), number) AS shuffle_rank
FROM numbered
