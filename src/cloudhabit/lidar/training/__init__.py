"""What the lidar pipeline learns from, and how it is scored."""
