import sys
from pathlib import Path

import click

from sandcert.report.files import Publisher, read_report
from sandcert.report.merge import merge
from sandcert.report.terminal import print_report
from sandcert.report.verdict import EXIT_STATUS


@click.command()
@click.argument("parts", metavar="DIR...", nargs=-1, required=True, type=Path)
@click.option("--out", required=True, type=Path, metavar="DIR", help="Write the whole report here.")
@click.option("--sign-key", type=Path, metavar="PEM", help="Sign it with this Ed25519 private key.")
def command(parts: tuple[Path, ...], out: Path, sign_key: Path | None) -> None:
    """Join the reports of `run --shard`. Exits as `run` does; a missing part makes the run incomplete."""
    publisher = Publisher(out, sign_key)
    report = merge([read_report(part) for part in parts])
    publisher.write(report)
    print_report(report)
    sys.exit(EXIT_STATUS[report.verdict])
