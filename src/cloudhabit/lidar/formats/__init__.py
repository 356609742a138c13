"""CALIOP's files, levels and mask flags, and our netCDF files."""
