"""Free text and tags: a linear model of their terms."""
