"""A module for each command: its arguments, questions and printing. The work is done behind `api.py`."""

from a2a_iac.cli.app import main

__all__ = ["main"]
