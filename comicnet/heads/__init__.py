"""SSD300-fork's detection heads: anchors, matching, loss and decoding."""
