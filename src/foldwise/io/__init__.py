"""Reading and writing files: bytes, dialects, headers and the spellings of cells."""
