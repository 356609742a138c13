"""Workspaces, data validation, MLflow tracking, the registry and the release gate."""
