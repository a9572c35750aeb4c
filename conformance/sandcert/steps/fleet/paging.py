"""Reading a paged list to its end."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sandcert.engine.checks import expect

T = TypeVar("T")
MOST_PAGES = 1000


def every_page(fetch: Callable[[str | None], tuple[Sequence[T], str | None]], limit: int, noun: str) -> list[T]:
    """`fetch` takes a cursor, and gives that page's rows and the next cursor."""
    found: list[T] = []
    cursor = None
    for _ in range(MOST_PAGES):
        rows, cursor = fetch(cursor)
        expect(len(rows) <= limit, f"a page of at most {limit}", f"{len(rows)} {noun}")
        found += rows
        if cursor is None:
            break
    expect(cursor is None, "a last page", f"more than {MOST_PAGES} pages")
    return found
