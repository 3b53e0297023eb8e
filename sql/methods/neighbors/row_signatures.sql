-- A row's signature, packed bin ordinals and surprisal, from those of its values. A number outside the training
-- range has the surprisal of an unseen value.
-- One row per input row.
-- Reads: codes, value_signatures. Parameters: training_rows, word_count.
SELECT
    c.row_id,
    sum(CASE WHEN c.is_out_of_range = 0 THEN v.surprisal ELSE quantize(ln(2.0 * $training_rows)) END) AS surprisal,
    bool_and(c.value_id = 0 OR c.is_missing) AS is_all_missing,
    bit_or(v.signature__word) AS signature__word,
    bit_or(v.packed_bins__word) AS packed_bins__word
FROM codes AS c
INNER JOIN value_signatures AS v ON coalesce(nullif(c.value_id, 0), -c.attribute_id) = v.value_id
GROUP BY c.row_id
