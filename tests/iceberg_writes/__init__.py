"""Catalog sync, checked from the metastore's side."""
