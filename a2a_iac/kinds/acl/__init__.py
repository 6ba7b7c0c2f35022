"""Who may call an agent. An ACL is linked to its agent by name, so each agent gets rows of its own."""
