"""Plan and apply ServiceNow's A2A agents from YAML."""
