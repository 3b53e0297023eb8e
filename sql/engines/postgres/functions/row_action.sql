-- The body of the function that runs an action on one row. Its query is static, so a session plans it once for each
-- row type, and again when a refit replaces the function.
-- A fragment: a PL/pgSQL block.
-- Parameters: current_columns, planned_columns, query, table_reads.
#variable_conflict use_column
BEGIN
    -- The plan holds copies of these tables, and the role must still have the right to read them.
    PERFORM FROM ($table_reads) AS reads;
    -- PostgreSQL keeps a plan when the columns of a parameter's row type are renamed or altered.
    IF ($current_columns) <> $planned_columns THEN
        DISCARD PLANS;
    END IF;
    RETURN QUERY $query;
END
