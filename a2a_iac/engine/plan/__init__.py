"""Decide what has to change, and whether it may. Nothing here writes."""
