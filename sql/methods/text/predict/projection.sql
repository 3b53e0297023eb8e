-- The rows, with what their text adds to each logit.
-- One row per input row.
-- Reads: input_rows, row_logits. Parameters: output_count.
SELECT r.*, coalesce(s.logit__output, 0) AS text__output, s.row_id IS NOT NULL AS has_tokens
FROM input_rows AS r
LEFT JOIN row_logits AS s ON r.row_id = s.row_id
