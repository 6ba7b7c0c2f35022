"""Where an Agent Card is found: a discovery provider, and the row that joins it to the A2A protocol."""
