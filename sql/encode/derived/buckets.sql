-- Each candidate's value on the sampled rows, as one of a few buckets of about equal size. Missing is bucket -1. The
-- thresholds come from the first rows, so that the others need no sort.
-- One row per candidate and sampled row.
-- Reads: candidates, sampled_cells. Parameters: cut_count, derived_number, max_rows, threshold_rows.
WITH first_numbers AS (
    SELECT d.candidate_id, $derived_number AS number
    FROM candidates AS d
    INNER JOIN sampled_cells AS a ON d.left_id = a.attribute_id
    INNER JOIN sampled_cells AS b ON d.right_id = b.attribute_id AND a.row_id = b.row_id
    WHERE a.row_id <= $threshold_rows AND b.row_id <= $threshold_rows
),

tiles AS (
    SELECT *, ntile($cut_count + 1) OVER (PARTITION BY candidate_id ORDER BY number) AS tile FROM first_numbers
    WHERE number IS NOT NULL
),

thresholds AS (
    SELECT candidate_id, max(CASE WHEN tile = $cut_index + 1 THEN number END) AS threshold__cut FROM tiles
    GROUP BY candidate_id
),

numbers AS (
    SELECT d.candidate_id, d.baseline, a.row_id, $derived_number AS number
    FROM candidates AS d
    INNER JOIN sampled_cells AS a ON d.left_id = a.attribute_id
    INNER JOIN sampled_cells AS b ON d.right_id = b.attribute_id AND a.row_id = b.row_id
    WHERE a.row_id <= $max_rows AND b.row_id <= $max_rows
)

SELECT
    n.candidate_id, n.baseline, n.row_id,
    CASE WHEN n.number IS NULL THEN -1 ELSE sum_over(indicator(n.number > t.threshold__cut)) END AS bucket
FROM numbers AS n
INNER JOIN thresholds AS t ON n.candidate_id = t.candidate_id
