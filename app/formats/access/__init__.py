"""What formats share for reading regions of a file, and for writing one safely."""
