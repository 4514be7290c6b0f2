"""The 3-D view in the window: its switch, its gestures and its card."""
