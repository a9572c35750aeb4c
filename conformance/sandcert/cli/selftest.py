import sys

import click

from sandcert.cli.lifetime import ending_with, progress
from sandcert.text import safe


@click.command()
@click.option("--profile", multiple=True, metavar="NAME", help="Default: all.")
@click.option("--only", multiple=True, metavar="ID", help="An id, a family or a launch item.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N")
def command(profile: tuple[str, ...], only: tuple[str, ...], seed: int) -> None:
    """Run each requirement against the faults that it must catch, and show which catches which.

    Exits 1 if a requirement lets a witness through or fails without one, 2 if it is wrongly written, and 3 if it could
    not be tried here.
    """
    from sandcert.engine.catalogue import catalogue, pick
    from sandcert.engine.requirement import PROFILES
    from sandcert.engine.selftest import Selftest

    requirements = catalogue(profile or PROFILES)
    selftest = Selftest(pick(requirements, only) if only else requirements, seed)
    with ending_with(selftest.close), progress(lambda: len(selftest.findings), selftest.total, "witnesses"):
        findings = selftest.run()
    caught = [each for each in findings if not each.problem]
    problems = [each for each in findings if each.problem]
    for each in caught:
        click.echo(f"{each.requirement:<14}catches  {each.fault}")
    for each in problems:
        click.secho(safe(f"{each.requirement:<14}MISSES   {each.fault}: {each.problem}"), fg="red")
    tried = len({each.requirement for each in findings})
    click.echo(f"\n{tried} requirements caught {len(caught)} of their {len(findings)} witnesses.")
    if problems:
        sys.exit(3 if all(each.untested for each in problems) else 1)
