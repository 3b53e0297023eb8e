-- The candidate conditions: an attribute is in one band, or in a range of bands of bins.
-- One row per condition.
-- Reads: band_labels, kinds.
SELECT
    f.attribute_id * 100000 + f.band * 200 + l.band AS condition_id,
    f.attribute_id,
    f.band AS low,
    l.band AS high,
    k.attribute || CASE
        WHEN f.band = 101 THEN ' is missing'
        WHEN f.is_bin AND f.low_text <> l.high_text THEN ' is ' || f.low_text || ' to ' || l.high_text
        ELSE ' is ' || f.value
    END AS description
FROM band_labels AS f
INNER JOIN band_labels AS l
    ON f.attribute_id = l.attribute_id AND (f.band = l.band OR (f.band < l.band AND f.is_bin AND l.is_bin))
INNER JOIN kinds AS k ON f.attribute_id = k.attribute_id
WHERE f.band <> 100
