"""A callback URL in the registry, and the connection that the platform makes for it."""
