import contextlib
import json
import signal
import socket
import tempfile
from pathlib import Path

import click

from sandcert.contract.errors import UsageError


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Put TLS in front of any other address.")
@click.option("--port", default=8400, type=click.IntRange(0, 65535), show_default=True, help="0 takes a free one.")
@click.option("--data", type=Path, metavar="DIR", help="Default: sandcert-data; with --testing, a temporary folder.")
@click.option("--database", metavar="URL", envvar="SANDCERT_DATABASE_URL", help="postgresql://... Default: SQLite.")
@click.option("--testing", is_flag=True, help="Offer the operator hooks, which move the clock and break things.")
@click.option("--openapi", is_flag=True, help="Print the OpenAPI document of the platform contract, and exit.")
def command(host: str, port: int, data: Path | None, database: str | None, testing: bool, openapi: bool) -> None:
    """Serve the reference platform, and the reference sandbox over the E2B protocol.

    Only /health answers without a credential. Replicas share --database and --data.
    """
    if openapi:
        from sandcert.contract.platform.openapi import document

        click.echo(json.dumps(document(), indent=1))
        return
    import uvicorn

    from sandcert.contract.platform.wire import TOKEN_VARIABLE
    from sandcert.drivers import reference
    from sandcert_reference.platform import ReferencePlatform
    from sandcert_reference.server.app import application
    from sandcert_reference.server.credentials import E2B_VARIABLE, credential, credential_file

    # uvicorn raises the signal again once it has stopped, and the default action would skip the clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        lasting = data is not None or not testing
        folder = (data or Path("sandcert-data")) if lasting else Path(stack.enter_context(_temporary()))
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        provider = reference.provider(folder / "sandboxes" if lasting else None)
        stack.callback(getattr(provider, "close", lambda: None))
        platform = ReferencePlatform(folder, provider, database_url=database, testing=testing)
        stack.callback(platform.close)
        address = f"[{host}]" if ":" in host else host
        platform.site.url = f"http://{address}:{listener.getsockname()[1]}"
        app = application(platform, credential(folder, TOKEN_VARIABLE), credential(folder, E2B_VARIABLE))
        click.echo(f"Serving on {platform.site.url}" + (", with operator hooks" if testing else ""))
        for variable in (TOKEN_VARIABLE, E2B_VARIABLE):
            if (file := credential_file(folder, variable)).exists():
                click.echo(f"Unless it was set at the start, {variable} is in {file}")
        # No access log: install and sign-in links carry tokens in their queries.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _temporary() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="sandcert-", ignore_cleanup_errors=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
