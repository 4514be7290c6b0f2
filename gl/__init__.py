"""The engine: arrays in, arrays and textures out. It knows neither Qt nor file formats, and is not public."""
