"""A Connection & Credential Alias, with its one active connection."""
