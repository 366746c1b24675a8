"""Runs untrusted code in a process that is thrown away, and brings back plain data."""
