"""Accuracy of frames, of boxes and of scripts."""
