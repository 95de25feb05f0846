"""Text and balloons."""
