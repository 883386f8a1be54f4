"""Logging stored results to MLflow, and showing them."""
