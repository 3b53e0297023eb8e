-- The class entropy in bits, and the table's score (AWPS: the mean over classes of p^p).
-- One row per fit.
-- Reads: class_counts.
SELECT -sum(share * ln(share)) / ln(2.0) AS entropy, sum(pow(share, share)) / count(*) AS score
FROM class_counts
