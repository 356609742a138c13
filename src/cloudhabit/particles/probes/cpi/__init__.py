"""The Cloud Particle Imager (CPI): CPIview's sheets, raw files, the nine habits and their simulator."""
