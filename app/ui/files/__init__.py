"""The commands and dialogs that read and write files."""
