"""From floats to colours: the display settings, the range and the palette."""
