import click

from sandcert.engine.catalogue import catalogue, pick
from sandcert.engine.requirement import LAUNCH_ITEMS
from sandcert.fixtures.faults import faults


@click.command()
@click.argument("name", metavar="ID")
def command(name: str) -> None:
    """Show a requirement in full. ID may also be a family (EXEC) or a launch item (L4)."""
    described = set()
    for each in pick(catalogue(), [name]):
        click.secho(f"{each.id} ({each.level}) {each.title}", bold=True)
        click.echo(f"profile {each.profile}: {each.topic}")
        for item in each.launch_items:
            click.echo(f"serves {item}: {LAUNCH_ITEMS[item]}")
        if each.needs:
            click.echo(f"needs {', '.join(each.needs)}")
        if each.topic_description and (each.profile, each.topic) not in described:
            described.add((each.profile, each.topic))
            click.echo(f"\n{each.topic_description}")
        click.echo(f"\n{each.gherkin}\n")
        for witness in each.witnesses:
            click.echo(f"catches {witness}: {faults(each.profile)[witness].description}")
        click.echo()
