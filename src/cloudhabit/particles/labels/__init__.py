"""Labels of particles: reading them, and joining them to their frames."""
