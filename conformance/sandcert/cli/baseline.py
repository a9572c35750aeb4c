import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import tomli_w

from sandcert.contract.errors import UsageError
from sandcert.reading import MAX_TOML_BYTES, read_text, validate
from sandcert.report.baseline import Baseline, KnownFailure, read_baseline
from sandcert.report.files import read_report
from sandcert.text import printable

DEFAULT_DAYS = 90


@click.command()
@click.argument("report", metavar="DIR", type=Path)
@click.option("--owner", required=True, help="Who will mend these.")
@click.option("--reason", required=True, help="Why they are accepted meanwhile.")
@click.option("--expires", metavar="YYYY-MM-DD", help=f"Their last day. Default: in {DEFAULT_DAYS} days.")
@click.option("--only", multiple=True, metavar="ID", help="Default: every failure in the report.")
@click.option("--file", "path", type=Path, default="sandcert-baseline.toml", show_default=True, metavar="FILE")
def command(report: Path, owner: str, reason: str, expires: str | None, only: tuple[str, ...], path: Path) -> None:
    """Write a report's failures to a baseline. What the file already holds, comments too, is kept."""
    failed = {each.id: each for each in read_report(report).results if each.status in ("fail", "waived")}
    wanted = [name.upper() for name in only] or list(failed)
    if absent := [name for name in wanted if name not in failed]:
        raise UsageError(f"{', '.join(absent)} did not fail in {report}")
    listed = {each.id for each in (read_baseline(path) if path.exists() else Baseline()).known_failure}
    terms = {"reason": reason, "owner": owner, "expires": expires or datetime.now(UTC) + timedelta(DEFAULT_DAYS)}
    entries = []
    for name in dict.fromkeys(name for name in wanted if name not in listed):
        examples = [case.failure.example for case in failed[name].cases if case.failure and case.failure.example]
        entry = validate(KnownFailure, {"id": name, **terms, "examples": examples})
        if entry.expired:
            raise UsageError(f"--expires {entry.expires} is in the past")
        table = tomli_w.dumps(entry.model_dump(exclude_defaults=True))
        entries.append(f"\n# {' '.join(failed[name].title.split())}\n[[known_failure]]\n{table}")
    start = "" if path.exists() else "format = 1\n"
    if not start:
        _check_can_append(path, "".join(entries))
    with path.open("a", encoding="utf-8") as file:
        file.write(start + "".join(entries))
    click.echo(printable(f"Added {len(entries)} to {path}. Use it with: sandcert run --baseline {path} ..."))


def _check_can_append(path: Path, entries: str) -> None:
    try:
        Baseline.model_validate(tomllib.loads(read_text(path, MAX_TOML_BYTES) + entries))
    except ValueError:
        raise UsageError(f"{path}: entries can be added only if each one is headed [[known_failure]]") from None
