"""Figures and pages of training runs."""
