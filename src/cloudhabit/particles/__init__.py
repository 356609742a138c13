"""Particle probes on aircraft: from their files to the particle table."""
