"""Pictures of a stored result. Nothing here fits a model."""
