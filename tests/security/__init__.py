"""Privileges, TLS and the audit log."""
