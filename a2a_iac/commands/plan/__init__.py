"""From manifests and an instance to a plan. Nothing here writes to the instance."""
