-- The margins before the first round. Boosting runs two passes side by side, with the same splits and step sizes:
-- pass 0 leaves out the validation rows, and pass 1, whose trees are kept, trains on them too.
-- One row per row and sampled class.
-- Reads: final_margins, validation_margins.
SELECT
    m.row_id, m.class_id, m.is_validation, m.target, m.weight,
    m.margin + m.margin_offset AS margin_0, f.margin + m.margin_offset AS margin_1
FROM final_margins AS f
INNER JOIN validation_margins AS m ON f.row_id = m.row_id AND f.class_id = m.class_id
