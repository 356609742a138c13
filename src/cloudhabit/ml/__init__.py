"""Data sets, networks, training and export, for any instrument."""
