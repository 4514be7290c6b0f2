"""Playing parameters between two values, and comparing their values side by side."""
