"""Paints a planned page."""
