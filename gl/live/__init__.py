"""Keeps a window's picture up to date while its recipe and its view change."""
