"""Times the product's own code path on the device at hand."""
