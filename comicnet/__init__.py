"""What the models share, and the two small ones: `fast` and `ssd`."""
