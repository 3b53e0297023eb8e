-- Whether the table is the result of a GROUP BY: many rows have the attributes of a row of another class, and none
-- those of a row of its own class. In a sample of individuals, the first would not happen without the second.
-- One row per fit.
-- Reads: fields, row_digests.
WITH by_digest AS (
    SELECT count(*) AS row_count, count(DISTINCT as_text(f.label)) AS class_count
    FROM row_digests AS d
    INNER JOIN fields AS f ON d.row_id = f.row_id
    WHERE label_key(as_text(f.label)) IS NOT NULL
    GROUP BY d.digest
)

SELECT
    sum(row_count) = sum(class_count) AND 5 * sum(row_count * indicator(class_count > 1)) >= sum(row_count)
        AS is_aggregated
FROM by_digest
