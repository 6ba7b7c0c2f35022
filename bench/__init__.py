"""Benchmarks: whole processes, timed against the sandbox with a modelled latency."""
