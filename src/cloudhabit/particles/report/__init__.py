"""The page that `cloudhabit report` makes of a particle table."""
