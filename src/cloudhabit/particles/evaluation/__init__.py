"""Scoring any models on a user's labels, with no workspace."""
