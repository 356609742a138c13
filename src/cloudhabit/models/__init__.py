"""The model bundle and its runtime."""
