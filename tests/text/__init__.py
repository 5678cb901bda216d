"""Text, CSV, JSON and Avro tables."""
