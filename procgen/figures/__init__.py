"""Characters, and their places in a frame."""
