"""The files of microscopes, scanners and profilometers, each read through its own library."""
