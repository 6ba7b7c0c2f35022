"""One of the instance's own agents, made discoverable over A2A. Only that switch is ever written."""
