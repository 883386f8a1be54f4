"""The results folder: atomic writes, saved models and the format version."""
