"""What the sky pipeline learns from, and how it is scored."""
