"""Runs tasks in this process, in several, or on a Ray cluster. Every engine yields their results in order."""

import logging
import multiprocessing
import os
import signal
import site
import tempfile
import threading
from collections import abc, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError, first_line, require
from comicpage.extras import missing_extra
from comicpage.runtime.environment import environment
from comicpage.runtime.progress import notify

Work = Callable[[Any], Any]
Results = abc.Generator[Any, None, None]
AHEAD_PER_WORKER = 8  # results that may wait for an earlier, slower one
RETRIES = 3  # of a task whose worker dies


@dataclass
class Workers:
    """A running engine.

    Attributes:
        map: `map(work, tasks)` yields `work(task)` for each task, in order, and reads tasks only a little ahead.
            `work` is pickled once for each worker. A task whose worker dies is run again, so it must be safe to repeat.
    """

    count: int
    map: Callable[[Work, Iterable[Any]], Results]


def _in_order(submit: Callable[[Any], Future], tasks: Iterable[Any], at_once: int) -> Results:
    queue: deque[Future] = deque()
    running: set[Future] = set()
    for task in tasks:
        if len(running) >= at_once:
            running = wait(running, return_when=FIRST_COMPLETED).not_done
        queue.append(submit(task))
        running.add(queue[-1])
        while queue and (queue[0].done() or len(queue) > AHEAD_PER_WORKER * at_once):
            yield queue.popleft().result()
    while queue:
        yield queue.popleft().result()


_work: Work  # of this worker process


def _start_worker(work: Work, lifeline: Connection) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_closed, args=(lifeline,), daemon=True).start()


def _exit_when_closed(lifeline: Connection) -> None:
    """The driver closes its end when it dies, and when it fails: a task may take minutes, and nobody should wait."""
    try:
        lifeline.poll(None)
    finally:
        os._exit(1)


def _run_task(task: Any) -> Any:
    return _work(task)


def _map_in_pool(work: Work, tasks: Iterable[Any], count: int) -> Results:
    theirs, ours = multiprocessing.Pipe(duplex=False)
    spawn = multiprocessing.get_context("spawn")
    with theirs, ours, ProcessPoolExecutor(count, spawn, _start_worker, (work, theirs)) as pool:
        try:
            yield from _in_order(lambda task: pool.submit(_run_task, task), tasks, 2 * count)
        except (Exception, KeyboardInterrupt):
            ours.close()
            raise


def _map_here(work: Work, tasks: Iterable[Any]) -> Results:
    yield from map(work, tasks)


def _map_in_processes(count: int, work: Work, tasks: Iterable[Any]) -> Results:
    unanswered: deque[Any] = deque()

    def noted(task: Any) -> Any:
        unanswered.append(task)
        return task

    remaining, deaths = map(noted, tasks), 0
    while True:
        try:
            for result in _map_in_pool(work, chain(list(unanswered), remaining), count):
                unanswered.popleft()
                deaths = 0
                yield result
            return
        except BrokenProcessPool:
            deaths += 1
            require(deaths <= RETRIES, "workers keep being killed, perhaps for memory; run again, with fewer workers")
            notify("a worker was killed; starting the workers again")


@contextmanager
def process_workers(count: int) -> Iterator[Workers]:
    """Even one worker is a process of its own, for tasks that may crash it."""
    yield Workers(count, partial(_map_in_processes, count))


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    yield Workers(count, _map_here if count == 1 else partial(_map_in_processes, count))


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
            "include_dashboard": False,
            "object_store_memory": 200 * 2**20,
            "_node_ip_address": "127.0.0.1",
        }
        if address == "local":  # Ray would ask a metadata address about any TPU that it found
            settings = local | settings | {"resources": {"TPU": 0} | settings.get("resources", {})}
        try:
            ray.init(address, **settings)
            yield ray
        except (ConnectionError, ray.exceptions.RayError) as error:
            raise KomawariError(f"Ray at {address}: {first_line(getattr(error, 'cause', None) or error)}") from error
        finally:
            ray.shutdown()


_ray_work: dict[str, Work] = {}  # of this worker process, by the id of its Ray object


def _run_ray_task(work: list[Any], task: Any) -> Any:
    """The reference comes in a list, or Ray would unpickle the work anew for every task."""
    import ray

    if (key := work[0].hex()) not in _ray_work:
        _ray_work.clear()
        _ray_work[key] = ray.get(work[0])
    return _ray_work[key](task)


@contextmanager
def ray_workers(count: int, cores: int | None = None) -> Iterator[Workers]:
    """Tasks and not actors, so that the work of a node that dies moves to the others.

    At most `count` run at once. A private cluster gets as many cores, unless `cores` says otherwise.
    """
    with ray_session(cores or count) as ray:
        count = min(count, int(ray.cluster_resources().get("CPU", 0)))
        require(count >= 1, "the Ray cluster offers no CPU")
        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_run_ray_task)

        def map_on_ray(work: Work, tasks: Iterable[Any]) -> Results:
            shared = [ray.put(work)]
            yield from _in_order(lambda task: remote.remote(shared, task).future(), tasks, count)

        yield Workers(count, map_on_ray)


ENGINES: dict[str, Callable[[int], AbstractContextManager[Workers]]] = {"local": local_workers, "ray": ray_workers}
