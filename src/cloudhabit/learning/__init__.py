"""Splits, networks, the training loop and its scores, for any instrument."""
