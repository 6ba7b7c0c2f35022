"""`inventory`: everything A2A on an instance, whoever made it."""
