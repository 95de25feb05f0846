"""The error that users are meant to see."""


class KomawariError(Exception):
    """Bad input or a missing resource. The message is one line that names the file and the cause."""


def first_line(error: BaseException) -> str:
    """Say why another library failed, briefly enough to quote."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise KomawariError(otherwise)
