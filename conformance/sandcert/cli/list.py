import json
from dataclasses import asdict

import click

from sandcert.engine.catalogue import catalogue
from sandcert.engine.requirement import PROFILES, REQUIREMENT_SET, Requirement


@click.command()
@click.option("--profile", multiple=True, metavar="NAME", help="Default: all.")
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text")
@click.option("--steps", is_flag=True, help="List the steps that their scenarios can use, in place of them.")
def command(profile: tuple[str, ...], form: str, steps: bool) -> None:
    """List the requirements."""
    requirements = catalogue(profile or PROFILES)
    if steps:
        click.echo(_steps(requirements))
    elif form == "json":
        described = [{name: value for name, value in asdict(each).items() if name != "cases"} for each in requirements]
        click.echo(json.dumps(described, indent=1))
    elif form == "markdown":
        click.echo(_markdown(requirements))
    else:
        for each in requirements:
            items = f"  [{' '.join(each.launch_items)}]" if each.launch_items else ""
            click.echo(f"{each.id:<14}{each.level:<8}{each.profile:<12}{each.title}{items}")


def _steps(requirements: list[Requirement]) -> str:
    from sandcert.engine.scenario import definitions

    modules: dict[str, set[str]] = {}
    for step in (step for profile in {each.profile for each in requirements} for step in definitions(profile)):
        modules.setdefault(step.step_func.__module__, set()).add(f"\n  {(step.type or '*').title()} {step.parser.name}")
    return "\n\n".join(module + "".join(sorted(lines)) for module, lines in sorted(modules.items()))


def _markdown(requirements: list[Requirement]) -> str:
    lines = [
        f"# Requirement set {REQUIREMENT_SET}\n",
        "Made by `sandcert list --format markdown` from the tags in `features/`; do not edit it.",
        "`sandcert explain ID` shows a requirement in full. Its witnesses are the faults that it must catch.",
    ]
    for profile in dict.fromkeys(each.profile for each in requirements):
        own = [each for each in requirements if each.profile == profile]
        lines += [f"\n## {profile} ({len(own)})\n", "| id | level | requirement | launch | needs | witnesses |"]
        lines.append("|---" * 6 + "|")
        for each in own:
            title = each.title.replace("|", r"\|").replace("<", "&lt;")
            lists = (", ".join(names) for names in (each.launch_items, each.needs, each.witnesses))
            lines.append(f"| {' | '.join((each.id, each.level, title, *lists))} |")
    return "\n".join(lines)
