"""Splitting rows into training and held-out parts."""
