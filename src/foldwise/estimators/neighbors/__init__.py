"""Exact nearest neighbours: one search, then a cheap vote for each k."""
