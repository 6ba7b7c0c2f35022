"""Check an instance against all that a2a-iac relies on. No check reports a secret or a user's record."""
