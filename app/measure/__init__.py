"""Numbers read off a raster: along a line, inside a region, and against another raster.

They are worked out in float64 from tiles that are read back, and not in shaders: a sum of counts must come
out to the last digit, and a float64 source must not pass through float32.
"""
