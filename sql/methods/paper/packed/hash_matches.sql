-- The patterns that differ from a query in `level` attributes, by a hash join on masked words. A level costs masks x
-- patterns and the scan costs queries x patterns, so with at most `min_queries` queries left, it and all higher levels
-- are skipped.
-- One row per query and pattern.
-- Reads: masks, patterns, queries. Parameters: field_mask, guard_mask, level, min_queries, selected_count, word_count.
WITH level_masks AS (
    SELECT mask_id, mask__word FROM masks
    WHERE level = $level AND (SELECT count(*) FROM queries) > $min_queries
),

masked_queries AS (
    SELECT q.query_id, m.mask_id, q.codes__word, q.codes__word & m.mask__word AS masked__word
    FROM queries AS q
    CROSS JOIN level_masks AS m
),

masked_patterns AS (
    SELECT
        p.pattern_id, p.class_id, p.row_count, m.mask_id, p.codes__word,
        p.codes__word & m.mask__word AS masked__word
    FROM patterns AS p
    CROSS JOIN level_masks AS m
),

candidates AS (
    SELECT
        q.query_id,
        p.pattern_id,
        p.class_id,
        p.row_count,
        differing_fields(q.codes__word, p.codes__word, $field_mask__word, $guard_mask__word) AS differs__word
    FROM masked_patterns AS p
    INNER JOIN masked_queries AS q ON p.mask_id = q.mask_id AND all_over(p.masked__word = q.masked__word)
)

SELECT DISTINCT query_id, pattern_id, class_id, row_count, differs__word
FROM candidates
WHERE sum_over(popcount(differs__word)) <= least($level, $selected_count - 1)
