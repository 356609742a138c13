"""The labelling page's server, and what it suggests."""
