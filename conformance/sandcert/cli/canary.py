"""`sandcert canary`: the listener for sandboxes that cannot reach the machine that runs the suite."""

import contextlib
import threading

import click

from sandcert.canary.access import read_token
from sandcert.canary.listener import Listener
from sandcert.canary.log import Route
from sandcert.contract.errors import UsageError


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8477, show_default=True, help="For TCP and UDP.")
@click.option("--dns-port", type=click.IntRange(1, 65535), help="Another UDP port for DNS queries, such as 53.")
def command(host: str, port: int, dns_port: int | None) -> None:
    """Listen where a remote sandbox could reach, until Ctrl-C.

    `sandcert run --canary http://HOST:PORT` reads what arrived. Both need the same SANDCERT_CANARY_TOKEN.
    """
    host = host.strip().strip("[]")
    if not host:  # an unset variable in a script would otherwise open every interface
        raise UsageError("--host is empty; 0.0.0.0 means every interface")
    with Listener(read_token()) as listener:
        try:
            port = listener.listen(host, port)
            if dns_port not in (None, port):
                listener.listen_for_datagrams(host, dns_port or port)
        except (OSError, TypeError, ValueError) as error:
            raise UsageError(f"cannot listen on {host}: {error}") from None
        listener.dns_port = dns_port
        click.echo(f"listening on http://{Route('TCP', host, port).address}")
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()
