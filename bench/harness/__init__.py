"""What the benchmark parts share."""
