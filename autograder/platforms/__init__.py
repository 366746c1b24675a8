"""Autograders for Gradescope and Otter, which grade one upload at a time with our judge."""
