"""The live table of the objects that a chain labels."""
