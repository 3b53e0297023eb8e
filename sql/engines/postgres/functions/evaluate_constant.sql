-- The body of `evaluate_constant`, which runs a query of one value. The function is declared immutable, so that the
-- planner runs it and keeps the value in the plan. The second argument only gives the value's type.
-- A fragment: a PL/pgSQL block.
BEGIN
    EXECUTE query INTO STRICT result USING argument;
    RETURN result;
END
