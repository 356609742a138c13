"""The probes. To add one, write its `Probe` record and list it in `known.py`."""
