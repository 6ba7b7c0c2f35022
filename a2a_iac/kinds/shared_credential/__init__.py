"""One credential record behind many aliases."""
