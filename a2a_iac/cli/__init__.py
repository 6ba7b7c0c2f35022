"""Parse arguments, call one operation, print. Each command imports what it needs when it runs."""

from a2a_iac.cli.app import main

__all__ = ["main"]
