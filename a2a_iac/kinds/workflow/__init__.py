"""An agentic workflow with its team, or only our members in the team of somebody else's."""
