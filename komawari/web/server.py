"""The `serve` command: the web page of a book, or with no book the HTTP API."""

import socket
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import uvicorn

from comicpage.datasets.corrections import Corrections, default_folder
from comicpage.errors import KomawariError, first_line, require
from comicpage.runtime.progress import notify
from komawari.pipeline.inputs import open_inputs
from komawari.pipeline.page_finder import FindOptions
from komawari.web.address import addresses, show_qr_code, token_for
from komawari.web.guard import Guard
from komawari.web.reader.app import reader_app
from komawari.web.service import http_api

PORT = 8765


def serve(options: Namespace) -> int:
    (_serve_book if options.book else _serve_api)(options)
    return 0


def _serve_api(options: Namespace) -> None:
    require(not options.labels, "--labels keeps a book's corrections; name the book too")
    require(not options.strip, "--strip joins a book's slices; name the book too")
    guard = http_api(options.model, options.detector, options.direction or "ltr", options.order, options.host)
    notice = "No book was named, so this is the HTTP API: POST an image to v1/detect."
    _run(guard, options, notice, "send it pages")


def _serve_book(options: Namespace) -> None:
    with open_inputs([options.book], options.direction, notify) as book:
        folder: Path = options.labels or default_folder(options.book)
        inside = folder.resolve().is_relative_to(options.book.resolve())
        require(not inside, f"{folder}: lies inside the book, where its copies would be taken for pages")
        wanted = FindOptions(options.model, options.detector, order=options.order)
        with reader_app(book, Corrections(folder, book), wanted, options.strip) as app:
            notice = f"{len(book.images)} pages. Corrections are saved in {folder}."
            _run(Guard(app, options.host), options, notice, "read the book and change its labels")


def _run(guard: Guard, options: Namespace, notice: str, powers: str) -> None:
    """Print the address, and serve until Ctrl+C. `powers` is what the address lets its holder do."""
    guard = replace(guard, hosts=options.allow_host, origins=options.allow_origin)
    with _listen(guard.host, options.port) as listener, suppress(KeyboardInterrupt):
        listening, bound = listener.getsockname()[:2]
        guard.token = token_for(listening)
        first, *others = addresses(guard.host, bound, guard.token)
        print(first, flush=True)
        if guard.token:
            show_qr_code(first)
            for link in others:
                notify(f"Also at {link}")
            notify(f"Whoever has this address can {powers}.")
        notify(f"{notice} Ctrl+C stops.")
        uvicorn.Server(uvicorn.Config(guard, log_level="warning", lifespan="off", ws="none")).run([listener])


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
