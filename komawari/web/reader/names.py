"""Files' names as a browser can be sent them."""


def shown(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()
