-- A row is an outlier if its surprisal, or the distance to its nearest pattern, is above the 99.4th percentile of a
-- sample of training rows, each compared with those of other groups. Together the two flag about 1%.
-- One row per fit.
-- Reads: reference_rows, row_groups, row_signatures. Parameters: probe_count, signature_bits, word_count.
WITH grouped AS (
    SELECT p.row_id, p.node, p.shuffle_rank, g.group_id, p.signature__word
    FROM reference_rows AS p
    INNER JOIN row_groups AS g ON p.row_id = g.row_id
),

nearest AS (
    SELECT min(sum_over(popcount(xor(r.signature__word, p.signature__word)))) AS distance
    FROM (
        SELECT * FROM grouped
        ORDER BY shuffle_rank LIMIT $probe_count
    ) AS r
    INNER JOIN grouped AS p ON r.node = p.node
    WHERE r.group_id <> p.group_id
    GROUP BY r.row_id
)

SELECT
    (SELECT percentile_disc(0.994) WITHIN GROUP (ORDER BY s.surprisal) FROM row_signatures AS s) AS max_surprisal,
    cast(coalesce(percentile_disc(0.994) WITHIN GROUP (ORDER BY distance), $signature_bits) AS INTEGER) AS max_distance
FROM nearest
