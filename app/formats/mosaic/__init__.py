"""Many files as the tiles of one lazy raster."""
