"""Figures of a float result that merge over tiles, and ignore NaN and infinities."""
