"""Inferring each column's type and role, and reading new rows in the same way."""
