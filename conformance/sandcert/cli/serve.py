import json
from pathlib import Path

import click

from sandcert.contract.errors import UsageError


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Put TLS in front of any other address.")
@click.option("--port", default=8400, type=click.IntRange(0, 65535), show_default=True, help="0 takes a free one.")
@click.option("--data", type=Path, metavar="DIR", help="Default: sandcert-data; with --testing, a temporary folder.")
@click.option("--database", metavar="URL", envvar="SANDCERT_DATABASE_URL", help="postgresql://... Default: SQLite.")
@click.option("--demo", is_flag=True, help="Start a throwaway sample organisation, and print links to its console.")
@click.option("--testing", is_flag=True, help="Offer the operator hooks, which move the clock and break things.")
@click.option("--openapi", is_flag=True, help="Print the OpenAPI document of the platform contract, and exit.")
def command(
    host: str, port: int, data: Path | None, database: str | None, demo: bool, testing: bool, openapi: bool
) -> None:
    """Serve the reference platform with its console, and the reference sandbox over the E2B protocol.

    Only /health and static files answer without a credential. Replicas share --database and --data.
    """
    if openapi:
        from sandcert.contract.platform.openapi import document

        click.echo(json.dumps(document(), indent=1))
        return
    if demo and (data or database):
        raise UsageError("--demo keeps nothing, so it takes no --data, --database or SANDCERT_DATABASE_URL")
    from sandcert.drivers import reference
    from sandcert_reference.server.running import Options, serve

    folder = data or (None if testing or demo else Path("sandcert-data"))
    serve(Options(host, port, folder, database, testing, demo), reference.provider, click.echo)
