"""Every column of the records of some entries, held against what a2a-iac would write for them."""
