"""The HTTP API as an app that another server can mount."""

from collections.abc import Sequence

from komawari.models.table import PathLike
from komawari.pipeline.page_finder import FindOptions
from komawari.web.guard import Guard
from komawari.web.http_api.app import build_app

MOST_BODY_BYTES = 256_000_000  # an A3 page at 600 dpi, not compressed, is 209 MB


def http_api(
    model: PathLike | None = None,
    detector: PathLike | None = None,
    direction: str = "ltr",
    order: str = "rows",
    host: str = "127.0.0.1",
    *,
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
) -> Guard:
    """The API behind its guards, as an ASGI app to mount in a server of your own.

    Args:
        model, detector, direction, order: What holds wherever a request gives none.
        host: The name by which clients know the server, besides loopback's.
        hosts: Further such names.
        origins: Of other sites whose pages may call it, such as "http://localhost:3000".

    Example:
        >>> app.mount("/komawari", http_api("sam", host="comics.example"))
    """
    return Guard(
        build_app(FindOptions(model, detector, order=order), direction),
        host,
        most_bytes=MOST_BODY_BYTES,
        hosts=hosts,
        origins=origins,
    )
