"""What the shared pipeline needs in order to learn habits."""
