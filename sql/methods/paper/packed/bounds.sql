-- An upper bound on the mismatches of a best match: the minimum over a sample of the patterns. The scan can then drop
-- nearly every pair with a filter, which is much cheaper than an aggregate.
-- One row per unmatched query.
-- Reads: patterns, queries. Parameters: field_mask, guard_mask, selected_count, word_count.
SELECT
    q.query_id,
    q.own_pattern_id,
    q.own_frequency,
    q.codes__word,
    least(
        min(
            sum_over(popcount(differing_fields(q.codes__word, p.codes__word, $field_mask__word, $guard_mask__word)))
            + $ATTRIBUTE_SPAN * indicator(p.pattern_id = q.own_pattern_id)
        ),
        $selected_count - 1
    ) AS bound
FROM patterns AS p
CROSS JOIN queries AS q
WHERE p.pattern_id % $BOUND_STRIDE = 1
GROUP BY q.query_id, q.own_pattern_id, q.own_frequency, q.codes__word
