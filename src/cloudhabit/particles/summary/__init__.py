"""What `summarise` gives, and its files."""
