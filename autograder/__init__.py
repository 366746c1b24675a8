"""An auto-graded reinforcement-learning course, and the grader behind it."""
