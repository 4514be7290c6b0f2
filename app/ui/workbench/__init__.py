"""The shader workbench: an editor whose text runs as it is typed, and stage files that reload when saved."""
