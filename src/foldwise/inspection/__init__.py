"""Refitting the chosen models, and describing them as plain data."""
