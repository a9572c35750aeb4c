"""A server's life, from taking its port to leaving nothing behind."""

import contextlib
import signal
import socket
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from sandcert.contract.errors import UsageError
from sandcert.contract.platform import topics
from sandcert.contract.platform.wire import TOKEN_VARIABLE
from sandcert.contract.sandbox import Provider
from sandcert_reference.platform import ReferencePlatform, load_ahead
from sandcert_reference.server.app import application
from sandcert_reference.server.credentials import E2B_VARIABLE, credential

ProviderIn = Callable[[Path | None], Provider]


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    data: Path | None
    """None for a temporary folder, whose sandboxes end with the server."""
    database: str | None
    testing: bool
    demo: bool


def serve(options: Options, provider_in: ProviderIn, say: Callable[[str], None]) -> None:
    """Returns after Ctrl-C, SIGTERM or SIGHUP, which are how a server is meant to end."""
    # uvicorn raises the signal again once it has stopped, and the default action would skip the clean-up.
    _on_stop(signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # its terminal was closed, and it is not under nohup
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        try:
            _run(options, provider_in, say, stack)
        finally:
            _on_stop(lambda *_: None)  # nor may a second Ctrl-C cut it short


def _run(options: Options, provider_in: ProviderIn, say: Callable[[str], None], stack: contextlib.ExitStack) -> None:
    listener = stack.enter_context(_listen(options.host, options.port))
    folder = options.data or Path(stack.enter_context(_temporary()))
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    provider = provider_in(options.data and folder / "sandboxes")
    stack.callback(getattr(provider, "close", lambda: None))
    platform = ReferencePlatform(
        folder, provider, database_url=options.database, testing=options.testing, durable=bool(options.data)
    )
    stack.callback(platform.close)
    address = f"[{options.host}]" if ":" in options.host else options.host
    platform.site.url = url = f"http://{address}:{listener.getsockname()[1]}"
    lines = [f"Serving on {url}" + (", with operator hooks" if options.testing else "")]
    token, key = (credential(folder, variable, lines.append) for variable in (TOKEN_VARIABLE, E2B_VARIABLE))
    app = application(platform, token, key)
    if options.testing:
        load_ahead(topics())
    say("\n".join(lines))
    if options.demo:
        from sandcert_reference.console.demo import demo

        say("\n".join(stack.enter_context(demo(platform.site, url))))
    # No access log: install and sign-in links carry tokens in their queries.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _on_stop(handler: Callable[..., object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _temporary() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="sandcert-", ignore_cleanup_errors=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
