"""A small image of the sky, written by astropy."""

from astropy.io import fits
from astropy.wcs import WCS


def save_sky(path, values, degrees=0.0):
    """North is up and east is left, unless it is turned."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = ("RA---TAN", "DEC--TAN"), (250.4, 36.45), (5, 5)
    wcs.wcs.cdelt, wcs.wcs.crota = (-0.002, 0.002), (0, degrees)
    fits.writeto(path, values, wcs.to_header())
    return path
