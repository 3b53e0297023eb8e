-- The macro that fits a model in SQL alone.
-- A fragment: the statement around the fit's query.
-- Parameters: default_rounds, query.
CREATE OR REPLACE MACRO awps_fit(
    source, target, method := 'graded', positive := NULL, exclude := [], include := [], categorical := [],
    text := [], letter_case := NULL, rounds := $default_rounds, vote := 'auto'
) AS TABLE
$query
