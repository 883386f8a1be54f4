"""Reading, typing, splitting and preprocessing tables."""
