"""A caller of the instance's A2A API: its OAuth client or key, and its way through the access policy."""
