"""A window that a script feeds: in the script's process, or in its own so that neither holds up the other."""
