"""Write manifests for what is on an instance."""
