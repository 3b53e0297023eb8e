-- What the values and the trees add to the intercepts.
-- One row per sampled row and class that has a logit.
-- Reads: intercepts, margins, sample, tree_logits.
SELECT s.row_id, m.class_id, m.margin - i.intercept + coalesce(t.logit, 0) AS margin_offset
FROM margins AS m
INNER JOIN sample AS s ON m.row_id = s.shuffle_rank
INNER JOIN intercepts AS i ON m.class_id = i.class_id
LEFT JOIN tree_logits AS t ON s.row_id = t.row_id AND m.class_id = t.class_id
