"""The server: its protocol, options and limits."""
