-- A distance within which each row has `top_k` patterns, found from a strided sample of the patterns. A filter on it
-- drops nearly every pair, which is much cheaper than ranking them all.
-- One row per query row.
-- Reads: patterns, query_rows. Parameters: signature_bits, top_k, word_count.
WITH distances AS (
    SELECT q.row_id, sum_over(popcount(xor(q.signature__word, p.signature__word))) AS distance
    FROM query_rows AS q
    CROSS JOIN patterns AS p
    WHERE p.pattern_id % $BOUND_STRIDE = 1
)

SELECT q.*, cast(coalesce(r.distance, $signature_bits) AS SMALLINT) AS max_distance
FROM query_rows AS q
LEFT JOIN (SELECT *, row_number() OVER (PARTITION BY row_id ORDER BY distance) AS rank FROM distances) AS r
    ON q.row_id = r.row_id AND r.rank = $top_k
