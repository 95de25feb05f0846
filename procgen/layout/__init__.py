"""Where the frames of a page lie."""
