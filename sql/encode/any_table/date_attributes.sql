-- The informative date parts as attributes, numbered after the columns. One whose name collides is dropped.
-- One row per date and such part.
-- Reads: columns, date_parts.
WITH named AS (
    SELECT c.attribute_id AS column_id, c.attribute AS date_name, p.part, c.attribute || ' (' || p.part || ')' AS name
    FROM date_parts AS p
    INNER JOIN columns AS c ON p.attribute_id = c.attribute_id
),

numbered AS (
    SELECT n.*, (SELECT count(*) FROM columns) + row_number() OVER (ORDER BY n.column_id, n.part) AS number
    FROM named AS n
    WHERE lower(trim(n.name)) NOT IN (SELECT lower(trim(c.attribute)) FROM columns AS c)
)

SELECT cast(number AS INTEGER) AS attribute_id, name AS attribute, column_id, date_name, part FROM numbered
WHERE number <= $MAX_ATTRIBUTES
