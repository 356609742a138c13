"""Simulated CPI particles and sheets."""
