"""The manual, which Help > Manual shows."""
