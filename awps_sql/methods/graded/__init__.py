"""`graded`: a linear model, with boosted trees, a text model and a neighbor vote where those help."""
