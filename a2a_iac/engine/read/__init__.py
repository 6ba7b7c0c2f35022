"""Read live records in rounds, and find the record of each desired row."""
