"""Counters that short steps never show."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from tqdm import tqdm

_PATIENCE = 2.0  # seconds


@contextmanager
def counter(description: str, unit: str = "") -> Iterator[tqdm]:
    """In a terminal, shows how long a step has taken, and any count that it keeps."""
    form = "{desc}: {n:,} {unit} [{elapsed}]" if unit else "{desc} [{elapsed}]"
    bar = tqdm(
        desc=description,
        unit=unit,
        bar_format=form,
        delay=_PATIENCE,
        disable=None,
        leave=False,
        miniters=0,
    )
    ended = Event()

    def tick() -> None:
        while not (bar.disable or ended.wait(0.5)):
            bar.update(0)

    with bar:
        (ticker := Thread(target=tick, daemon=True)).start()
        try:
            yield bar
        finally:
            ended.set()
            ticker.join()
