"""A toolkit for figures that are laid out once and drawn quickly. It knows no result."""
