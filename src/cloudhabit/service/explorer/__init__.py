"""The server of the page for exploring and labelling."""
