"""Pages that present a stored result."""
