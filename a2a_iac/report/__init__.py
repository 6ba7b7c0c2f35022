"""Plans and outcomes as values, and one renderer for each format."""
