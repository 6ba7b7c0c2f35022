"""What an environment refuses. It is applied when a plan is made, and again before it is applied."""
