"""Makes the layout head."""
