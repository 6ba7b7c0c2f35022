"""An external agent: its record, how it is called, and the card, ACL and channels that hang on it."""
