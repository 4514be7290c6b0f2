"""Formats of maps, and the georeferencing that lies beside other files."""
