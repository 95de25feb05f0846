"""Files, images, names and XML."""
