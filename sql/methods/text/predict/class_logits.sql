-- Unpivots the logit columns of class groups. The last group may have more columns than classes.
-- One row per row of `group_logits` and output class.
-- Reads: group_logits. Parameters: class_count, first_class_id, output_count, passthrough_columns, unpivoted_columns.
SELECT u.*, cast($first_class_id + u.class_group * $output_count + u.output_index AS INTEGER) AS class_id
FROM (SELECT $passthrough_columns, g.class_group, $unpivoted_columns FROM group_logits AS g) AS u
WHERE $first_class_id + u.class_group * $output_count + u.output_index <= $class_count
