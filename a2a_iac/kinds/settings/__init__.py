"""Instance-wide switches. Each is a resource of its own, with no ledger entry, so none is ever reverted."""
