"""Tables on disk, for every instrument: Parquet, CSV and CF netCDF."""
