"""Environments and evaluations that checks share. All of it ships in handouts."""
