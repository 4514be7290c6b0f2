"""Results as files and as pictures."""
