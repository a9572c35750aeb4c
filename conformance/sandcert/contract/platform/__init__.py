"""The platform contract: a small protocol for each topic, and for each operator hook.

A platform is any object with an attribute for each topic or hook that it implements, such as
`platform.sessions`. It may also have a `declaration`, and a `close()` that the suite calls last.

The HTTP form derives from these protocols. So every argument and result is a `Record`, a JSON type, bytes
or a datetime; no operation takes a callback or returns a live object; and a refusal is `Refused`.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from sandcert.contract.discovery import import_tree

T = TypeVar("T")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


@dataclass(frozen=True)
class Topic:
    name: str
    protocol: type
    is_hook: bool = False
    whole_platform: bool = False
    """The hook acts on everyone, so it goes to every replica and no other scenario runs meanwhile."""

    @property
    def about(self) -> str:
        """Its own docstring. `inspect.getdoc` would fall back on that of `Protocol`."""
        return inspect.cleandoc(self.protocol.__doc__ or "")


_TOPICS: dict[str, Topic] = {}


def topic(name: str, *, hook: bool = False, whole_platform: bool = False) -> Callable[[type[T]], type[T]]:
    def register(protocol: type[T]) -> type[T]:
        if name in _TOPICS:
            raise ValueError(f"the topic {name} is defined twice")
        _TOPICS[name] = Topic(name, protocol, hook, whole_platform)
        return protocol

    return register


@functools.cache
def topics() -> dict[str, Topic]:
    import_tree(__name__)
    return dict(sorted(_TOPICS.items()))


def implemented(platform: object) -> set[str]:
    return {name for name in topics() if getattr(platform, name, None) is not None}
