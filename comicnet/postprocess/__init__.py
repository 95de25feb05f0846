"""From a model's core and side maps to frames."""
