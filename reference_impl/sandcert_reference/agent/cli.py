"""The command `sandcert-agent`."""

import contextlib
import logging
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sandcert.contract.errors import Refused, Unavailable, UsageError

if TYPE_CHECKING:
    from sandcert.contract.platform.machines import GateMode
    from sandcert_reference.agent.home import Home

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group()
def main() -> None:
    """Offer this computer as a sandbox, behind a permission gate."""


@main.command()
@click.option("--url", required=True, help="The platform's agent-facing URL.")
@click.option("--ticket", required=True, help="The enrollment ticket. It works once.")
@click.option("--work-dir", type=_FOLDER, help="Where calls need no consent.  [default: ~/sandcert-work]")
@click.option("--mode", type=click.Choice(["prompt", "strict", "off"], case_sensitive=False), help="[default: prompt]")
@click.option("--confine", type=_FOLDER, help="Serve nothing outside this folder, and give commands no network.")
def enroll(url: str, ticket: str, work_dir: Path | None, mode: "GateMode | None", confine: Path | None) -> None:
    """Join a platform, then serve it until stopped."""
    from sandcert_reference.agent import install

    with _at_home() as home:
        install.enroll(home, url, ticket, work_dir or (confine or home.user) / "sandcert-work", mode, confine)
        install.run(home)


@main.command()
def run() -> None:
    """Serve the platform again, with the stored credential."""
    from sandcert_reference.agent import install

    with _at_home() as home:
        install.run(home)


@main.command()
def uninstall() -> None:
    """Upload the last decisions, revoke this sandbox and delete its credential."""
    from sandcert_reference.agent import install

    with _at_home() as home:
        install.uninstall(home)
    click.echo("This computer is no longer a sandbox.")


@contextlib.contextmanager
def _at_home() -> Iterator["Home"]:
    from sandcert.text import printable
    from sandcert_reference.agent.home import Home
    from sandcert_reference.agent.install import alone

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("sandcert.agent").setLevel(logging.INFO)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # its messages may quote a server's secrets
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    home = Home(Path.home())
    try:
        with alone(home):
            yield home
    except (UsageError, OSError, Refused, Unavailable) as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(1 if isinstance(error, Refused) else 3 if isinstance(error, Unavailable) else 2)
