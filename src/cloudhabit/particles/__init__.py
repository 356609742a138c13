"""The Cloud Particle Imager (CPI): from its sheets to the particle table."""
