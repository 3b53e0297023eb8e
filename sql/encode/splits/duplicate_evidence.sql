-- The classes in which rows have duplicates far more often than by chance. The test uses the rarer half of a class's
-- sampled rows, since common values collide by chance. A character of free text counts as half a nat.
-- One row per such class.
-- Reads: domain, kinds, row_codes, row_digests, shuffle. Parameters: sample_size, total_row_count.
WITH cells AS (
    SELECT
        c.row_id,
        c.attribute_id,
        c.value_id,
        count(*) OVER (PARTITION BY c.value_id) / count(*) OVER (PARTITION BY c.attribute_id) AS frequency
    FROM row_codes AS c
    INNER JOIN shuffle AS s ON c.row_id = s.row_id
    WHERE s.shuffle_rank <= $sample_size
),

resolutions AS (
    SELECT d.attribute_id, greatest(1.0 * min(k.raw_value_count) / count(*), 1) AS raw_values_per_code
    FROM domain AS d
    INNER JOIN kinds AS k ON d.attribute_id = k.attribute_id
    GROUP BY d.attribute_id
),

surprisals AS (
    SELECT c.row_id, sum(quantize(ln(f.raw_values_per_code / c.frequency))) AS surprisal
    FROM cells AS c
    INNER JOIN resolutions AS f ON c.attribute_id = f.attribute_id
    GROUP BY c.row_id
),

flagged AS (
    SELECT
        d.row_id, s.class_id, d.text_length,
        indicator(count(*) OVER (PARTITION BY s.class_id, d.digest) > 1) AS has_duplicate
    FROM row_digests AS d
    INNER JOIN shuffle AS s ON d.row_id = s.row_id
),

ranked AS (
    SELECT
        t.class_id,
        t.has_duplicate,
        1 - safe_exp(-$total_row_count * safe_exp(-r.surprisal - t.text_length / 2)) AS collision_probability,
        percent_rank() OVER (PARTITION BY t.class_id ORDER BY r.surprisal + t.text_length / 2 DESC) AS frequency_rank
    FROM surprisals AS r
    INNER JOIN flagged AS t ON r.row_id = t.row_id
)

SELECT class_id
FROM ranked
WHERE frequency_rank < 0.5
GROUP BY class_id
HAVING sum(has_duplicate) >= greatest(0.05 * count(*), 4 * sum(quantize(collision_probability)), 4)
