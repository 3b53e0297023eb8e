-- Margins with a column per class of a group, so that one join serves them all. There is either one group, or a group
-- for each class. `target_index` is the column of the row's class, or -1.
-- One row per row and class group.
-- Reads: margins. Parameters: first_class_id, output_count.
SELECT
    m.row_id,
    cast((m.class_id - $first_class_id) // $output_count AS INTEGER) AS class_group,
    min(m.weight) AS weight,
    cast(max(m.target * ((m.class_id - $first_class_id) % $output_count + 1)) - 1 AS INTEGER) AS target_index,
    sum(indicator((m.class_id - $first_class_id) % $output_count = $output_index) * (m.margin + m.margin_offset))
        AS margin__output
FROM margins AS m
GROUP BY 1, 2
