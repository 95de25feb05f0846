"""SAM's frozen encoder with a decoder that returns the corners of the frame under a point."""
