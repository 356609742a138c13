"""The networks and classical classifiers that a recipe can name."""
