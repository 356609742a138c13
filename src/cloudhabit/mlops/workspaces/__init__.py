"""Making and upgrading a user's workspace."""
