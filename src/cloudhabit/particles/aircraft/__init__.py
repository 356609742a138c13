"""The aircraft's state: reading its files, and joining them to particles by time."""
