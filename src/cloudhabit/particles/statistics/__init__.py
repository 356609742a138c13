"""Which particles count, and their habits' shares. The summaries and the report both come from here."""
