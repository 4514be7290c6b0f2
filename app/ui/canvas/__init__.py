"""The picture, and what is drawn over it and under it."""
