"""YAML to validated models that remember their file and line."""
