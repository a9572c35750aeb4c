"""Long commands: progress while they work, and a clean end however they are told to stop."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator

import click

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def ending_with(clean_up: Callable[[], None]) -> Iterator[None]:
    """The first signal interrupts, as Ctrl-C does. None cuts the clean-up short, which has its own deadlines."""

    def handle(handler: Callable[..., None]) -> None:
        for ending in _ENDINGS:
            signal.signal(ending, handler)

    def interrupt(*_: object) -> None:
        handle(lambda *_: None)
        raise KeyboardInterrupt

    before = {ending: signal.getsignal(ending) for ending in _ENDINGS}
    handle(interrupt)
    try:
        yield
    finally:
        handle(lambda *_: None)
        try:
            clean_up()
        finally:
            for ending, handler in before.items():
                signal.signal(ending, handler)


@contextlib.contextmanager
def progress(done: Callable[[], int], total: int, what: str) -> Iterator[None]:
    """One line that updates on a terminal; a new line every few seconds in a log."""
    live, ended, began = sys.stderr.isatty(), threading.Event(), time.monotonic()

    def tell() -> None:
        while not ended.wait(0.2 if live else 5):
            line = f"{done()} of {total} {what}, {time.monotonic() - began:.0f} s"
            click.echo(f"\r{line}" if live else line, nl=not live, err=True)
        if live:
            click.echo("\r\x1b[K", nl=False, err=True)

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    try:
        yield
    finally:
        ended.set()
        teller.join()
