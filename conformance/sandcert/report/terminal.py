"""The result as the terminal shows it: the checklist first, the verdict last."""

from rich.console import Console
from rich.text import Text

from sandcert.report import wording
from sandcert.report.model import Report, Status

_STYLE: dict[str, str] = {
    "pass": "green",
    "fail": "bold red",
    "waived": "magenta",
    "error": "yellow",
    "not_tested": "yellow",
    "not_applicable": "dim",
    "incomplete": "yellow",
}
MOST_IN_FULL = 20


def console() -> Console:
    """Text from a target is never markup, and lines stay whole so that a command can be pasted."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def badge(status: Status, width: int = 0) -> Text:
    return Text(wording.STATUS[status].ljust(width), _STYLE[status])


def print_report(report: Report, with_failures: bool = True) -> None:
    out = console()
    _checklist(out, report)
    if with_failures:
        _failures(out, report)
    _untested(out, report)
    _section(out, "Baseline", report.run.baseline_problems)
    _section(out, "Left behind", report.run.left_behind)
    _section(out, "Notes", list(dict.fromkeys(note for each in report.run.targets for note in each.notes)))
    groups = wording.groups(report).items()
    _section(out, "Requirements", [f"{name:<11}{whose:<18}{wording.tally(own)}" for (name, whose), own in groups])
    word, sentence = wording.headline(report)
    out.print(Text.assemble("\n", (f"{word}.", f"bold {_STYLE[report.verdict]}"), f" {sentence}"))
    if report.run.reference_only:
        out.print("This was the reference implementation. It certifies nobody.")


def _section(out: Console, title: str, lines: list[str]) -> None:
    if lines:
        out.print(f"\n{title}", style="bold")
        out.print("\n".join(f"  {line}" for line in lines))


def _checklist(out: Console, report: Report) -> None:
    out.print(f"Launch checklist for {wording.tested(report)}", style="bold")
    if not any(each.selected and each.launch_items for each in report.results):
        out.print(Text.assemble("  L1 to L8  ", badge("not_tested"), "  nothing that was chosen serves them"))
        return
    width = max(len(wording.STATUS[item.status]) for item in report.checklist)
    common = wording.common_reason(report)
    for item in report.checklist:
        out.print(Text.assemble(f"  {item.id}  ", badge(item.status, width), f"  {item.title}"))
        if item.reason and not common:
            out.print(f"{'':<{width + 8}}{item.reason}", style="dim")
    if common:
        out.print(f"  For all eight: {common}", style="dim")


def _failures(out: Console, report: Report) -> None:
    for number, result in enumerate(wording.failures(report)):
        in_full = number < MOST_IN_FULL
        whose = "" if result.subject == "target" else f", {wording.SUBJECT[result.subject]}"
        heading = f" {result.id} ({result.level}{whose}) {result.title}"
        out.print(Text.assemble("\n" if number <= MOST_IN_FULL else "", badge(result.status), (heading, "bold")))
        for label, value in wording.facts(result) if in_full else ():
            out.print(Text.assemble((f"  {label:<16}", "dim"), value.replace("\n", f"\n{'':<18}")))


def _untested(out: Console, report: Report) -> None:
    causes = {cause: own for cause, own in wording.untested(report).items() if own[0].selected}
    if causes:
        out.print("\nWithout a verdict", style="bold")
    for (status, reason), results in causes.items():
        out.print(Text.assemble("  ", badge(status), f" {wording.ids(results)}: {reason}"))
