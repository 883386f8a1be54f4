"""Additive models: a curve for each column, and a surface for each of a few pairs."""
