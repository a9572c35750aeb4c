import gc
import sys
from pathlib import Path
from typing import Any

import click

from sandcert.cli.lifetime import ending_with, progress
from sandcert.drivers import PLATFORM_DRIVERS, SANDBOX_DRIVERS, forms
from sandcert.text import safe


@click.command()
@click.option("--reference", is_flag=True, help="Run on the embedded reference alone. This certifies nobody.")
@click.option("--sandbox", metavar="TARGET", help=f"One of: {forms(SANDBOX_DRIVERS)}.")
@click.option("--platform", metavar="TARGET", help=f"One of: {forms(PLATFORM_DRIVERS)}.")
@click.option("--evidence", metavar="DIR", help="The files of one task, or a folder of many.")
@click.option("--profile", multiple=True, metavar="NAME", help="Default: those that apply to the targets.")
@click.option("--only", multiple=True, metavar="ID", help="An id (EXEC-007), a family (EXEC) or a launch item (L4).")
@click.option("--out", metavar="DIR", help="Write report.json, report.html, junit.xml, summary.md and badge.svg here.")
@click.option("-n", "--workers", type=int, metavar="N", help="Worker processes. One already overlaps the waits.")
@click.option("--tx", multiple=True, metavar="SPEC", help="A remote pytest-xdist worker, such as ssh=HOST.")
@click.option("--shard", metavar="PART/PARTS", help="Run one part, for `sandcert merge` to join.")
@click.option("--seed", type=int, metavar="N", help="Seed of the generated inputs. Default: 0.")
@click.option("--canary", metavar="URL", help="A `sandcert canary` that remote sandboxes can reach.")
@click.option("--baseline", metavar="FILE", help="Known failures to waive.")
@click.option("--sign-key", metavar="PEM", help="Sign the report with this Ed25519 private key.")
@click.option("--max-sandboxes", type=int, metavar="N", help="The most that exist at once. Default: 16.")
@click.option("--call-timeout", type=float, metavar="SECONDS", help="How long a call may go unanswered. Default: 60.")
@click.option(
    "--real-time", is_flag=True, help="Really wait: for a quiet command of 65 s, and where there is no clock hook."
)
@click.option("--config", type=Path, metavar="FILE", help="Default: sandcert.toml, or [tool.sandcert].")
def command(**given: Any) -> None:
    """Check a sandbox service, a platform or a task's evidence.

    --profile and --only may be repeated, or take several names with commas between.

    \b
    Exit status:
      0    every MUST passed, is waived or does not apply
      1    a MUST failed, or the baseline is out of date
      2    wrong use or configuration
      3    nothing failed, but a MUST could not be tested,
           or the reference stood in for your control plane
      130  interrupted
    """
    gc.set_threshold(100_000)  # a run keeps most of what it makes, so frequent collections only cost time
    from sandcert.engine.conductor import Conductor
    from sandcert.engine.sealed import run_sealed
    from sandcert.report.terminal import print_report
    from sandcert.report.verdict import EXIT_STATUS
    from sandcert.settings import load_settings

    settings = load_settings(given)
    conductor = Conductor(settings)
    plan = conductor.plan
    count, profiles = len(plan.selected), dict.fromkeys(each.profile for each in plan.selected)
    click.echo(f"Checking {count} requirement{'s' * (count != 1)}: {', '.join(profiles)}.", err=True)
    if settings.sandbox:
        at_once = min(plan.sandboxes, settings.max_sandboxes)
        click.echo(f"This makes about {plan.sandboxes} sandboxes, at most {at_once} at a time.", err=True)
    try:
        with ending_with(conductor.close), progress(conductor.finished, len(plan.selected), "requirements"):
            conductor.open()
            gc.freeze()  # Hypothesis walks the whole heap for each thread, and so does Python at exit
            run_sealed(conductor)
    except BaseException:  # there will be no report to name these
        for line in conductor.left_behind:
            click.echo(safe(f"Left behind: {line}"), err=True)
        raise
    report = conductor.publish()
    print_report(report)
    if settings.out:
        click.echo(safe(f"Report: {settings.out / 'report.html'}"))
    sys.exit(EXIT_STATUS[report.verdict])
