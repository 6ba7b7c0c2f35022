"""One module a kind: which rows an entry means, and how rows read back as an entry."""
