"""Diff, plan and apply rows. It knows no kind of resource and no table by name."""
