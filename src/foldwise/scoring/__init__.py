"""Judging saved models on new, labelled rows."""
