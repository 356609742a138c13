"""Files, archives, tables, parallel work, the terminal and pages, for any instrument."""
