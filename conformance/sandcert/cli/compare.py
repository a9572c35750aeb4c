import sys
from pathlib import Path

import click
from rich.table import Table

from sandcert.contract.errors import UsageError
from sandcert.report import wording
from sandcert.report.comparison import Comparison, compare
from sandcert.report.files import read_report
from sandcert.report.terminal import badge, console
from sandcert.text import printable


@click.command()
@click.argument("folders", metavar="DIR DIR...", nargs=-1, required=True, type=Path)
@click.option("--vendors", is_flag=True, help="Two reports side by side, not an earlier run and a later one.")
@click.option("--html", type=Path, metavar="FILE", help="Also write the comparison as a page.")
def command(folders: tuple[Path, ...], vendors: bool, html: Path | None) -> None:
    """Compare reports. Of two runs, the earlier first, exit 1 if a requirement got worse."""
    if len(folders) < 2:
        raise UsageError("give at least two reports to compare")
    comparison = compare([printable(str(each)) for each in folders], [read_report(each) for each in folders])
    over_time = len(folders) == 2 and not vendors
    _print(comparison)
    if html:
        from sandcert.report.pages import render

        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(render("comparison.html", comparison=comparison, over_time=over_time), encoding="utf-8")
        click.echo(printable(f"Page: {html}"))
    if over_time:
        worse = [row.id for row in comparison.rows if row.regressed]
        better = [row.id for row in comparison.rows if row.improved]
        click.echo(f"\nBetter in {comparison.names[1]}: {', '.join(better) or 'nothing'}")
        click.echo(f"Regressions in {comparison.names[1]}: {', '.join(worse) or 'none'}")
        sys.exit(1 if worse else 0)


def _print(comparison: Comparison) -> None:
    out = console()
    for name, report in zip(comparison.names, comparison.reports, strict=True):
        out.print(f"{name}: {wording.tested(report)}, {report.run.finished:%Y-%m-%d}: {wording.headline(report)[0]}")
    differing = [row for row in (*comparison.checklist, *comparison.rows) if row.differs]
    table = Table("id", "level", *comparison.names, "requirement", box=None, pad_edge=False)
    for column in table.columns[:-1]:
        column.overflow, column.min_width = "fold", 6
    for row in differing:
        table.add_row(row.id, row.level, *(badge(cell.status) for cell in row.cells), row.title)
    out.print()
    out.print(table if differing else "No requirement differs.", soft_wrap=False)
    alike = [row for row in comparison.rows if not row.differs]
    failing = [row.id for row in alike if row.cells[0].status in ("fail", "waived")]
    out.print(f"\n{len(alike)} requirements are alike in all. Of those, failing: {', '.join(failing) or 'none'}")
    out.print("A pass that a driver or the reference earned shows as not tested.")
    for caveat in comparison.caveats:
        out.print(caveat)
