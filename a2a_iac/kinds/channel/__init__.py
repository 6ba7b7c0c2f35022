"""Where an agent is offered: a chain from the agent, through a skill, to each assistant."""
