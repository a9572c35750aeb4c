"""`sandcert verify-mac`"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from sandcert.evidence.mac import Kind, Policy, Problem, Slice, Verdict, apple_roots, read_roots, verify
from sandcert.text import printable

_MOST_SHOWN = 20

team_option = click.option("--team", required=True, metavar="TEAM_ID", help="The Team ID that must have signed.")
policy_option = click.option(
    "--policy",
    "kind",
    type=click.Choice([kind.value for kind in Kind], case_sensitive=False),
    default=Kind.DEVELOPER_ID.value,
    show_default=True,
    help="The kind of signature that is expected.",
)


@click.command("verify-mac")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@team_option
@policy_option
@click.option(
    "--trust-root",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PEM",
    help="Trust these roots in place of Apple's, for a test authority.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole verdict as JSON.")
def command(path: Path, team: str, kind: str, trust_root: Path | None, as_json: bool) -> None:
    """Verify the Apple code signature of a Mach-O file, bundle, zip or .ipa, offline and on any system.

    Exits with 0 if the product is intact and meets the policy, and with 1 if not.
    """
    policy = Policy(team, Kind(kind), read_roots(trust_root) if trust_root else apple_roots())
    verdict = verify(path, policy)
    if as_json:
        click.echo(json.dumps(_document(verdict, policy), indent=2, default=datetime.isoformat))
    else:
        # A name with a line break in it must not be able to forge a line of the result.
        click.echo("\n".join(printable(line).replace("\n", "\\n") for line in _lines(path, verdict, policy)))
    sys.exit(0 if verdict.ok else 1)


def _document(verdict: Verdict, policy: Policy) -> dict[str, object]:
    expected = {"team_id": policy.team_id, "kind": policy.kind, "apple_root": policy.roots == apple_roots()}
    summary = {"format": 1, "ok": verdict.ok, "intact": verdict.intact, "cause": verdict.cause}
    return {**summary, "expected": expected, **asdict(verdict)}


def _lines(path: Path, verdict: Verdict, policy: Policy) -> Iterator[str]:
    yield f"PASS {path}" if verdict.ok else f"FAIL {path}: {verdict.cause}"
    if policy.roots != apple_roots():
        yield "Trust: the roots of --trust-root, not Apple's"
    yield f"Integrity: {'intact' if verdict.intact else 'failed'}"
    yield from _listed(verdict, verdict.integrity)
    met = "not met" if verdict.policy else "met" if verdict.intact else "not judged"
    yield f"Policy ({policy.kind}, team {policy.team_id}): {met}"
    yield from _listed(verdict, verdict.policy)
    if verdict.notarized_at:
        yield f"Notarized: {verdict.notarized_at:%Y-%m-%d}, by its stapled ticket"
    code = [f"{file.path or path.name} ({s.arch}): {_signing(s)}" for file in verdict.code for s in file.slices]
    sections = {"Code": code, "Warnings": list(verdict.warnings), "Not known offline": list(verdict.unknown)}
    for title, lines in sections.items():
        if lines:
            yield f"{title}:"
            yield from _indented(lines)


def _listed(verdict: Verdict, problems: tuple[Problem, ...]) -> Iterator[str]:
    wanted = set(problems)
    return _indented([f"{problem.cause}: {problem}" for problem in verdict.problems if problem in wanted])


def _indented(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_SHOWN])
    if len(lines) > _MOST_SHOWN:
        yield f"  and {len(lines) - _MOST_SHOWN} more; --json lists them all"


def _signing(each: Slice) -> str:
    if not each.intact:
        return "no valid signature"
    if each.signer is None:
        return "ad hoc"
    stamped = f"timestamp {each.signer.timestamp:%Y-%m-%d}" if each.signer.timestamp else "no timestamp"
    return f"{each.signer.name}, {stamped}"
