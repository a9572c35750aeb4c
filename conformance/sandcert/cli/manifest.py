"""`sandcert manifest`"""

from pathlib import Path
from typing import Any, get_args

import click

from sandcert.contract.manifests import EnvironmentState, Layout, TaskClass
from sandcert.evidence import writing

_folder = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
_paths = click.argument("paths", nargs=-1, required=True)


def _one_of(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


@click.group("manifest")
def command() -> None:
    """Write a task's manifests from its files, for `sandcert run --evidence FOLDER`.

    In order: `baseline` before the task, `write` once its files are in FOLDER/artifacts, then `approve` and `merged`.
    """


@command.command()
@_folder
@click.option("--workspace", type=click.Path(path_type=Path), help="The workspace.  [default: FOLDER/workspace]")
def baseline(folder: Path, workspace: Path | None) -> None:
    """Record the workspace as it is without this task's work."""
    recorded = writing.record_baseline(folder, workspace)
    click.echo(f"Wrote {Layout.WORKSPACE_BASELINE}: {len(recorded.files)} files")


@command.command()
@_folder
@click.option("--task-id", help="Needed the first time.")
@click.option("--owner", metavar="ROLE:NAME", help="Who takes over: platform, developer or operator, and a name.")
@click.option("--inputs", type=click.Path(path_type=Path), help="The input files.  [default: FOLDER/inputs]")
@click.option("--source", help="Where the inputs can be had again.")
@click.option("--version", help="The inputs' version there, such as a commit.")
@click.option("--session-id", help="[default: the task id]")
@click.option("--sandbox-id", help="The task's latest sandbox.")
@click.option("--environment", type=_one_of(*get_args(EnvironmentState)), help="Of that sandbox.  [default: gone]")
@click.option("--class", "task_class", type=_one_of(*get_args(TaskClass)), help="[default: discardable]")
@click.option("--state", type=_one_of("open", "done"), help="[default: open]")
@click.option("--agent", help="The name under which the task's own agent acts.")
@click.option("--credential", "variables", multiple=True, metavar="VARIABLE", help="A variable that held a secret.")
@click.option("--team", metavar="TEAM_ID", help="For Apple work: who must sign the product.")
@click.option(
    "--policy", type=_one_of("developer-id", "app-store", "development"), help="With --team.  [default: developer-id]"
)
def write(folder: Path, variables: tuple[str, ...], team: str | None, policy: str | None, **given: Any) -> None:
    """Write task.json and both manifests. What is not given stays as the folder has it."""
    if not all(name.isidentifier() for name in variables):
        raise click.BadParameter("give the variable's name alone, never its value", param_hint="--credential")
    if policy and not team:
        raise click.UsageError("--policy needs --team")
    record = writing.write_manifests(
        folder,
        credentials={name: f"env:{name}" for name in variables} or None,
        signing={"team_id": team, "kind": policy or "developer-id"} if team else None,
        **given,
    )
    click.echo(f"Wrote {Layout.TASK}, {Layout.INPUT_MANIFEST} and {Layout.ARTIFACT_MANIFEST}")
    click.echo(f"Input version: {record.input_version}")


@command.command()
@_folder
@_paths
@click.option("--by", "approver", required=True, metavar="NAME", help="The person who approves.")
def approve(folder: Path, paths: tuple[str, ...], approver: str) -> None:
    """Approve the exact bytes of artifacts. PATHS are as in the manifest."""
    writing.approve(folder, paths, approver=approver)
    click.echo(f"Wrote {Layout.APPROVALS} and {Layout.ARTIFACT_MANIFEST}")


@command.command()
@_folder
@_paths
def merged(folder: Path, paths: tuple[str, ...]) -> None:
    """Record that approved artifacts have gone into the workspace."""
    writing.mark_merged(folder, paths)
    click.echo(f"Wrote {Layout.ARTIFACT_MANIFEST}")
