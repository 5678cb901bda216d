"""Local databases and tables, sessions and variables."""
