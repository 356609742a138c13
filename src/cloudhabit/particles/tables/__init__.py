"""The particle table on disk: Parquet, CSV and CF netCDF."""
