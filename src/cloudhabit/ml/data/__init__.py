"""Data sets, their splits, and near copies."""
