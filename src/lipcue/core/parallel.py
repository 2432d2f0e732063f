"""Threads inside one process, and progress on long work."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

_ITEMS_AHEAD = 4
_busy_threads: set[int] = set()  # of `thread_map`


def cores() -> int:
    """The cores that this process may use: its share of them, inside one of several jobs."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit() and int(share) > 0:
        return int(share)
    return os.process_cpu_count() or 1


def cores_per_item() -> int:
    """The share of them for each item that `thread_map` is working on just now."""
    return max(1, cores() // max(1, len(_busy_threads)))


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`, on every core, reading only a few items ahead."""
    threads = cores()
    if threads == 1:
        yield from map(function, items)
        return

    def work_on(item: Item) -> Result:
        _busy_threads.add(threading.get_ident())
        try:
            return function(item)
        finally:
            _busy_threads.remove(threading.get_ident())

    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work_on, items, buffersize=2 * threads)


def read_ahead[Item](items: Generator[Item]) -> Iterator[Item]:
    """The same items, made by another core while the last ones are in use. None may be None."""
    if cores() == 1:
        yield from items
        return
    with closing(items), ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, items, None) for _ in range(_ITEMS_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item


def progress[Item](items: Iterable[Item], title: str, total: int | None = None) -> Iterator[Item]:
    """Shows a bar once the work has proved long; a log gets an update every half minute."""
    from tqdm import tqdm

    delay, interval = (1, 0.5) if sys.stderr.isatty() else (10, 30)
    with tqdm(
        items, title, total, delay=delay, mininterval=interval, maxinterval=2 * interval
    ) as bar:
        yield from bar
