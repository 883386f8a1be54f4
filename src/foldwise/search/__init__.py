"""Cross-validating candidates and choosing among them."""
