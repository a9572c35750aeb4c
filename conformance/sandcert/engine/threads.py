"""Calls on other threads, and waits for them that Ctrl-C can end."""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

T = TypeVar("T")
_Inbox = queue.SimpleQueue[Callable[[], None]]
_idle: list[_Inbox] = []
os.register_at_fork(after_in_child=_idle.clear)


def in_background(call: Callable[[], T]) -> Future[T]:
    """On a daemon thread, since a call that hangs must not keep the process alive, as it would in an executor.

    An idle thread is used again: starting one for each call costs a run a tenth of its time.
    """
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = _Inbox()
        threading.Thread(target=_serve, args=[inbox], daemon=True).start()
    inbox.put(work)
    return future


def _serve(inbox: _Inbox) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)


def wait_for_any(*futures: Future[Any], limit: float = math.inf) -> None:
    """Wakes now and then, because Ctrl-C that the kernel hands to another thread does not wake the main one."""
    deadline = time.monotonic() + limit
    while (left := deadline - time.monotonic()) > 0 and not wait(futures, min(left, 0.25), FIRST_COMPLETED).done:
        pass


def result_when_done(future: Future[T]) -> T:
    wait_for_any(future)
    return future.result()


def together(calls: Iterable[Callable[[], T]]) -> list[T]:
    """Make the calls at the same moment, from a thread each behind a barrier. Results keep their order."""
    waiting = list(calls)
    barrier = threading.Barrier(max(len(waiting), 1))

    def start(call: Callable[[], T]) -> Future[T]:
        return in_background(lambda: (barrier.wait(), call())[1])

    futures = [start(call) for call in waiting]
    wait(futures)
    return [future.result() for future in futures]
