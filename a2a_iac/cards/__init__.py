"""Fetch, read and check A2A Agent Cards, and speak JSON-RPC to an agent."""
