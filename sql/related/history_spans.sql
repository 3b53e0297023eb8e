-- In days, a short time since a key's last event, and a long time since its first.
-- One row per call.
-- Reads: histories.
SELECT
    percentile_disc(0.15) WITHIN GROUP (ORDER BY days_since_last) AS short_recency,
    percentile_disc(0.75) WITHIN GROUP (ORDER BY days_since_first) AS long_history
FROM histories
