"""Grades a class, on every core or on a cluster, and keeps the results."""
