"""What a student runs: the commands of a handout, its notebook's checks and its pytest plugin."""
