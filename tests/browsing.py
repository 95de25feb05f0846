"""Drives `komawari serve` in a real Chromium. The fixtures `browser` and `visit` are in conftest.py."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import uvicorn
from helpers import command, encoded, write_zip
from PIL import Image
from playwright.sync_api import expect

from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder
from komawari.models.loader import Loader
from komawari.pipeline.page_finder import FindOptions
from komawari.web.guard import Guard
from komawari.web.reader.app import reader_app

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}
LOADER = Loader()  # so that the tests of one process load each model once
expect.set_options(timeout=60_000)


@contextmanager
def serving(book, *flags):
    arguments = command("serve", *[book] * bool(book), "--port", 0, *flags)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@contextmanager
def hosting(app):
    """Serve an app from a thread of this process, on loopback. Yields its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=5))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def correct(path, pages):
    """Store labels for a book's first pages, so that a test does not hang on what the model finds."""
    with open_books([path]) as book:
        corrections = Corrections(default_folder(path), book)
        for image, page in zip(book.images, pages, strict=False):
            corrections.put(image, page, "")


def labelled_book(path, *pages):
    """A book of plain pages with these labels, which the model need not complete."""
    pages = [replace(page, labelled=("frame", "text")) for page in pages]
    images = [Image.new("L", (page.width, page.height), 255 - number) for number, page in enumerate(pages)]
    correct(write_zip(path, [(f"{n}.png", encoded(image)) for n, image in enumerate(images, 1)]), pages)
    return path


def assert_place(tab, page, place):
    expect(tab.locator("#number")).to_have_value(str(page))
    expect(tab.locator("#place")).to_have_text(place)


def ready(tab):
    expect(tab.locator("body")).to_have_attribute("data-state", "ready")
    return tab


def on_screen(tab, x, y):
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")  # after any refit
    return tab.evaluate(
        "([x, y]) => (p => [p.x, p.y])(new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()))", [x, y]
    )


def drag(tab, start, end):
    tab.mouse.move(*on_screen(tab, *start))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, *end), steps=3)
    tab.mouse.up()


def touch(tab, *strokes, seconds=0.3):
    """Move a finger along each (start, end), in pixels of the screen, and all at once.

    The events bear their own times. A finger rests before it lifts, so it makes no flick.
    """
    session, began = tab.context.new_cdp_session(tab), time.time() - seconds

    def send(kind, points, after):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": began + after})

    for step in range(5):
        points = [{"x": x0 + (x1 - x0) * step / 4, "y": y0 + (y1 - y0) * step / 4} for (x0, y0), (x1, y1) in strokes]
        send("touchMove" if step else "touchStart", points, step / 50)
    send("touchEnd", [], seconds)


@contextmanager
def reader_of(path, model=None, loader=LOADER):
    """The web page's app for a book, with its corrections beside it."""
    with (
        open_books([path]) as book,
        reader_app(book, Corrections(default_folder(path), book), FindOptions(model), loader=loader) as app,
    ):
        yield app


@contextmanager
def hosting_book(*arguments):
    """As `serving`, without the start of a process. The arguments are those of `reader_of`."""
    with reader_of(*arguments) as app, hosting(Guard(app, "127.0.0.1")) as address:
        yield address
