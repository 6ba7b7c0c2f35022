"""What a2a-iac keeps on the instance about itself: an entry for each resource, and the lock."""
