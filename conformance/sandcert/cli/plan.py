"""`sandcert plan`"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from sandcert.planning.advice import Plan, plan
from sandcert.planning.task_list import read_task_list
from sandcert.text import printable


@click.command("plan")
@click.argument("tasks_file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the plan as JSON.")
def command(tasks_file: Path, as_json: bool) -> None:
    """Say where each task of a list (YAML, TOML or JSON) should run, and what the team should set up."""
    planned = plan(read_task_list(tasks_file))
    if as_json:
        click.echo(json.dumps(planned.model_dump(), indent=2))
    else:
        click.echo("\n".join(printable(line).replace("\n", "\\n") for line in _lines(planned)))


def _lines(planned: Plan) -> Iterator[str]:
    for task in planned.tasks:
        placed, rebuilding = task.placement, task.rebuildability
        yield task.name
        yield f"  class        {placed.task_class}: {placed.reason}"
        yield f"  placement    {placed.home}{', and it waits for a free Mac' if placed.waits_for_mac else ''}"
        if placed.steps:
            yield f"  steps        {', '.join(f'{step} ({where})' for step, where in placed.steps.items())}"
        yield f"  safety       {task.safety.verdict}: {task.safety.reason}"
        yield f"  rebuildable  {'yes' if rebuilding.rebuildable else 'no'}, {rebuilding.reason}"
        yield ""
    yield f"Advice: {planned.team.advice}: {planned.team.reason}"
    yield f"First trial: {', '.join(planned.team.first_trial)}"
