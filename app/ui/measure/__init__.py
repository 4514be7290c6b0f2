"""Reading numbers off the picture: the marks, what is measured at them, and where it is shown."""
