"""Evaluates nodes on a device, whole or in tiles, on a thread of its own."""
