"""Tarn's speed and memory targets. docs/testing.md says how to run and add them."""
