"""Sky photos: what cloud, how much, and about how high."""
