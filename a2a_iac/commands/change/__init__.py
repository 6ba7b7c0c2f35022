"""Change requests: opening one for a plan, and holding every write against one."""
