"""Data folders that earlier releases wrote."""
