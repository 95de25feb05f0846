"""Overlays, crops and masks."""
