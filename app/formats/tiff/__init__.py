"""TIFF, GeoTIFF, OME-TIFF and ImageJ TIFF."""
