"""The particle table on disk, in our layout or COCPIT's."""
