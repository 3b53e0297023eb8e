-- The vocabulary: the most frequent terms that occur in three rows, or groups of rows. A rarer token may be a person's
-- name, and a long number an account's. `weight` grows with the inverse document frequency, and is less for a bigram.
-- One row per term, and one with a negative id that counts each attribute's out-of-vocabulary tokens.
-- Reads: row_groups, row_terms, sample. Parameters: digit_run_pattern, max_terms.
WITH counted AS (
    SELECT
        t.attribute_id, t.term_type, t.term, count(*) AS occurrence_count, count(DISTINCT g.group_id) AS document_count
    FROM row_terms AS t
    INNER JOIN row_groups AS g ON t.row_id = g.row_id
    GROUP BY t.attribute_id, t.term_type, t.term
),

ranked AS (
    SELECT
        *,
        row_number() OVER (ORDER BY document_count DESC, attribute_id ASC, term_type ASC, in_byte_order(term) ASC)
            AS rank,
        (SELECT count(*) FROM sample) AS row_count,
        document_count >= 3 AND NOT regexp_matches(term, $digit_run_pattern) AS is_eligible
    FROM counted
)

SELECT
    cast(rank AS INTEGER) AS term_id, attribute_id, term_type, term, occurrence_count,
    round_to_scale(CASE WHEN term_type = 3 THEN 0.6 ELSE 1.0 END * sqrt(ln(1 + row_count / document_count)), 1024)
        AS weight
FROM ranked
WHERE is_eligible AND rank <= $max_terms
UNION ALL
SELECT
    -attribute_id AS term_id, attribute_id, 1 AS term_type, '' AS term,
    cast(sum(occurrence_count) AS BIGINT) AS occurrence_count, 0.0 AS weight
FROM ranked
WHERE term_type = 1 AND NOT (is_eligible AND rank <= $max_terms)
GROUP BY attribute_id
