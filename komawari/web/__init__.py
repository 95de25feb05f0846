"""The web page and the HTTP API of `komawari serve`."""
