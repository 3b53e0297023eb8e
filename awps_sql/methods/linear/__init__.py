"""The linear model: a logistic regression with a coefficient per value and class."""
