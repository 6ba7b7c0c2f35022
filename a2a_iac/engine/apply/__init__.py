"""Send the writes of a plan, in an order that is safe at every moment."""
