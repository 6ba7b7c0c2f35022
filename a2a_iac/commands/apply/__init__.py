"""Carry out a plan: under the lock, and only if it is still what the instance needs."""
