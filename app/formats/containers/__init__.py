"""Formats that hold several named arrays with attributes."""
