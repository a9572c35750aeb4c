"""The provider that all three suites get, named by the environment so that each can run in its own process."""

import contextlib
import importlib
import os

from sandcert.drivers import open_sandbox

LIFETIME = 600
DEFAULT_TIMEOUT = 60


def provider():
    sound = open_sandbox(os.environ["PEERS_TARGET"])
    if fault := os.environ.get("PEERS_FAULT"):
        return importlib.import_module(os.environ["PEERS_FAULTS"]).FAULTS[fault](sound)
    return sound


@contextlib.contextmanager
def one_sandbox():
    """For a whole suite, as each peer's own runner does it. That is also the quickest way for them."""
    made = provider()
    try:
        sandbox = made.create(lifetime=LIFETIME, network=False)
        try:
            yield sandbox
        finally:
            sandbox.destroy()
    finally:
        getattr(made, "close", lambda: None)()


def shell_code(result):
    """A signal as 128 plus its number, which is what both peers expect."""
    code = result.exit_code
    return 128 - code if code is not None and code < 0 else code
