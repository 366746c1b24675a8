"""A course as the instructor keeps it: a folder of solutions, checks and known answers."""
