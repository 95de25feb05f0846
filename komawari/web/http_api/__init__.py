"""The HTTP API, which `komawari serve` is when it has no book."""
