"""From conf/ and overrides to typed, validated settings."""
