"""Point-in-time features from related tables: their definitions, and the SQL that computes them."""
