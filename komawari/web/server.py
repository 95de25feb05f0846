"""The `serve` command."""

import socket
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from comicpage.books.direction import settle_direction
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder
from comicpage.errors import KomawariError, first_line, require
from comicpage.progress import notify
from komawari.direction import text_finder
from komawari.models import DEFAULT, MODELS
from komawari.web.address import addresses, show_qr_code, token_for
from komawari.web.api import Settings, build_app
from komawari.web.guard import Guard
from komawari.web.page_cache import PageCache
from komawari.web.survey import Survey

PORT = 8765


def serve(options: Namespace) -> int:
    with open_books([options.book], options.direction) as book, closing(PageCache(book)) as cache:
        folder: Path = options.labels or default_folder(options.book)
        inside = folder.resolve().is_relative_to(options.book.resolve())
        require(not inside, f"{folder}: lies inside the book, where its copies would be taken for pages")
        corrections = Corrections(folder, book)
        models = list(dict.fromkeys([options.model or DEFAULT, *MODELS]))
        cache.model(models[0])
        if options.detector:
            require(len(cache.model(options.detector).known_categories) > 1, f"{options.detector}: finds only frames")
        find_text = text_finder(lambda: cache.model(models[0]))
        for volume in book.volumes:
            if notice := settle_direction(volume, find_text, corrections):
                notify(notice)
        survey = Survey(book, cache.model(models[0]))
        app = build_app(cache, corrections, survey, Settings(models, options.detector or DEFAULT, options.order))
        with closing(survey), _listen(options.host, options.port) as listener, suppress(KeyboardInterrupt):
            listening, port = listener.getsockname()[:2]
            guard = Guard(app, options.host, token_for(listening))
            _announce(addresses(options.host, port, guard.token), bool(guard.token))
            notify(f"{len(book.images)} pages. Corrections are saved in {folder}. Ctrl+C stops.")
            uvicorn.Server(uvicorn.Config(guard, log_level="warning", lifespan="off", ws="none")).run([listener])
    return 0


def _announce(links: list[str], has_token: bool) -> None:
    print(links[0], flush=True)
    if has_token:
        show_qr_code(links[0])
        for link in links[1:]:
            notify(f"Also at {link}")
        notify("Whoever has this address can read the book and change its labels.")


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(host, 0)
        raise KomawariError(f"cannot listen on {host}, port {port}: {first_line(error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener
