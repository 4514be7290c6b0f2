"""Finds the connected objects of one plane, and sums up their pixels."""
