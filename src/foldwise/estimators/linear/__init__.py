"""Least squares, logistic and count regression, on polynomial terms of the columns."""
