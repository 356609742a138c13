"""CALIOP lidar curtains: reading them, and classifying their scenes."""
