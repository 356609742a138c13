"""The probe's clock, read from the text on a sheet and from its file name."""
