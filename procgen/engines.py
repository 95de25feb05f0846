"""Runs a generator in this process, in several, or on a Ray cluster. Every engine yields pages in order."""

import io
import logging
import multiprocessing
import os
import signal
import site
import tempfile
import threading
from collections import abc, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
from PIL import Image

from comicpage.environment import environment
from comicpage.errors import KomawariError, first_line
from comicpage.extras import missing_extra
from comicpage.memory import keep_freed_memory, return_freed_memory
from comicpage.page import Page
from procgen.generator import Generator

Encoded = tuple[bytes, Page]
Pages = abc.Generator[Encoded, None, None]
QUEUED_PER_WORKER = 8
TRIM_HEAP_EVERY = 23  # pages; a prime, so that each of several workers has its turn


class PageEncoder:
    """Renders and encodes, so that only a small file travels back from a worker."""

    def __init__(self, generator: Generator, quality: int) -> None:
        self.generator, self.quality = generator, quality

    def page(self, number: int) -> Encoded:
        keep_freed_memory()
        if number % TRIM_HEAP_EVERY == 0:
            return_freed_memory()
        cv2.setNumThreads(1)  # pages are too small for OpenCV's threads to pay
        pixels, page = self.generator.page(number)
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=self.quality)
        return file.getvalue(), page


def _in_order(submit: Callable[[int], Future], numbers: Iterable[int], workers: int) -> Pages:
    queue: deque[Future] = deque()
    for number in numbers:
        queue.append(submit(number))
        if len(queue) > QUEUED_PER_WORKER * workers:
            yield queue.popleft().result()
    while queue:
        yield queue.popleft().result()


_encoder: PageEncoder


def _start_worker(encoder: PageEncoder) -> None:
    global _encoder
    _encoder = encoder
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _worker_page(number: int) -> Encoded:
    return _encoder.page(number)


def run_locally(encoder: PageEncoder, numbers: Iterable[int], workers: int) -> Pages:
    if workers == 1:
        yield from map(encoder.page, numbers)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (encoder,)) as pool:
        try:
            yield from _in_order(lambda number: pool.submit(_worker_page, number), numbers, workers)
        except BrokenProcessPool as error:
            raise KomawariError("a worker was killed, perhaps for memory; run again, with fewer workers") from error


@contextmanager
def sealed_ray_environment() -> Iterator[None]:
    """Keep a local Ray on this machine.

    Unless ~/ray_bootstrap_config.yaml exists, Ray asks the clouds' metadata addresses where it runs, even with usage
    statistics off. Unless clusters are off, it listens on the machine's outward address.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        sealed = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),  # workers must still find packages under the real home
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),  # and models
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with environment(**sealed):
            yield


@contextmanager
def ray_session(cores: int, address: str | None = None, **settings: Any) -> Iterator[Any]:
    """Join the cluster at `address` or $RAY_ADDRESS, or else start a private one on loopback. Yields the module."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with sealed_ray_environment() if address == "local" else nullcontext():
        try:
            import ray
        except ImportError as error:
            raise missing_extra("ray", "running on Ray") from error
        settings.setdefault("logging_level", logging.ERROR)
        local: dict[str, Any] = {
            "num_cpus": cores,
            "resources": {"TPU": 0},  # Ray would ask a metadata address about any that it found
            "include_dashboard": False,
            "object_store_memory": 200 * 2**20,
            "_node_ip_address": "127.0.0.1",
        }
        try:
            ray.init(address, **(local if address == "local" else {}) | settings)
            yield ray
        except (ConnectionError, ray.exceptions.RayError) as error:
            raise KomawariError(f"Ray at {address}: {first_line(getattr(error, 'cause', None) or error)}") from error
        finally:
            ray.shutdown()


def run_on_ray(encoder: PageEncoder, numbers: Iterable[int], workers: int) -> Pages:
    with ray_session(workers) as ray:
        if (cores := int(ray.cluster_resources().get("CPU", 0))) < 1:
            raise KomawariError("the Ray cluster offers no CPU")
        remote = ray.remote(num_cpus=1, max_restarts=3, max_task_retries=3)(PageEncoder)
        actors = cycle([remote.remote(encoder.generator, encoder.quality) for _ in range(min(workers, cores))])
        yield from _in_order(lambda number: next(actors).page.remote(number).future(), numbers, workers)


ENGINES = {"local": run_locally, "ray": run_on_ray}
