"""Foldwise: classical supervised learning on tables."""
