"""The soak: many clients and many faults at once."""
