"""Statistics and plain statements, derived from stored scores and predictions."""
