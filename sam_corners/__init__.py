"""SAM's frozen encoder with a decoder that returns the corners of the frame under a point."""

import comicnet  # noqa: F401 - turns telemetry off before onnxruntime is imported
