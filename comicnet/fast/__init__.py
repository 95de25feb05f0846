"""The small whole-page model."""
