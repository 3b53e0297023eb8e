-- How much each token raises the logit of a row's target class. Of two classes, each takes half of the single logit.
-- One row per row of `targets` and token or bigram.
-- Reads: targets, token_logits. Parameters: first_class_id, output_count.
SELECT
    s.row_id,
    t.class_id,
    s.attribute_id,
    s.tokens,
    CASE
        WHEN $first_class_id = 2 THEN (t.class_id - 1.5) * sum_over(s.logit__output)
        ELSE sum_over(indicator((t.class_id - 1) % $output_count = $output_index) * s.logit__output)
    END AS contribution
FROM token_logits AS s
INNER JOIN targets AS t
    ON s.row_id = t.row_id AND s.class_group = greatest(t.class_id - $first_class_id, 0) // $output_count
