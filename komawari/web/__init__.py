"""The web page of `komawari serve`."""
