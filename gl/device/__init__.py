"""OpenGL itself: the only package that calls moderngl or ctypes, or names a GL constant."""
