import sys
from pathlib import Path

import click

from sandcert.report import wording
from sandcert.report.files import ENVELOPE
from sandcert.report.signing import NotGenuine, read_public_key, verify
from sandcert.text import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--key", required=True, type=Path, metavar="PUBLIC_PEM", help="The signer's Ed25519 public key.")
@click.option("--certificate", is_flag=True, help="Also exit 1 unless the report is a certificate.")
def command(folder: Path, key: Path, certificate: bool) -> None:
    """Verify a signed report, offline. Exits 0 if every file is as the key's holder signed it, and 1 if not.

    A certificate is a signed report of a whole, passing run on a real target.
    """
    try:
        verified = verify(folder, read_public_key(key))
    except NotGenuine as error:
        click.secho(f"Not genuine: {printable(str(error))}", fg="red")
        sys.exit(1)
    report, run = verified.report, verified.report.run
    click.echo(f"The signature is good, and covers {printable(', '.join(verified.files))}.")
    if others := sorted({each.name for each in folder.iterdir()} - {*verified.files, ENVELOPE}):
        click.echo(f"It does not cover: {printable(', '.join(others))}.")
    click.echo(f"Tested:   {wording.tested(report)}, on {run.finished:%Y-%m-%d}")
    click.echo(f"Profiles: {', '.join(run.profiles)} (requirement set {run.requirement_set})")
    for subject, whose in wording.SUBJECT.items():
        if own := [each for each in report.results if each.subject == subject]:
            click.echo(f"Observed: {whose}: {wording.tally(own)}")
    click.echo("Verdict:  {}. {}".format(*wording.headline(report)))
    if reasons := wording.not_a_certificate(report):
        click.secho(f"This is NOT A CERTIFICATE: {'; '.join(reasons)}.", fg="yellow", bold=True)
        sys.exit(1 if certificate else 0)
    waived = ", ".join(each.id for each in report.results if each.status == "waived")
    but = f", except for the waived failures {waived}" if waived else ""
    click.secho(f"This is a certificate for those profiles{but}.", fg="magenta" if waived else "green")
