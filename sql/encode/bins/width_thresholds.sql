-- Equal-width bins over the training range.
-- One row per attribute and threshold.
-- Reads: kinds, series. Parameters: bins.
SELECT k.attribute_id, k.minimum + (k.maximum - k.minimum) * s.n / $bins AS bin_threshold
FROM kinds AS k
CROSS JOIN series AS s
WHERE k.is_binned AND k.exclusion_reason IS NULL AND k.maximum > k.minimum AND s.n BETWEEN 1 AND $bins - 1
