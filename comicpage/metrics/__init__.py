"""Accuracy of frames and of boxes."""
