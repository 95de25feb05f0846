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
from komawari.web.api import Settings, build_app
from komawari.web.guard import Guard
from komawari.web.page_cache import PageCache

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
        app = build_app(cache, corrections, Settings(models, options.detector or DEFAULT, options.order))
        config = uvicorn.Config(Guard(app, options.host), log_level="warning", lifespan="off", ws="none")
        with _listen(options.host, options.port) as listener, suppress(KeyboardInterrupt):
            host = f"[{options.host}]" if ":" in options.host else options.host
            print(f"http://{host}:{listener.getsockname()[1]}/", flush=True)
            notify(f"{len(book.images)} pages. Corrections are saved in {folder}. Ctrl+C stops.")
            uvicorn.Server(config).run([listener])
    return 0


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
