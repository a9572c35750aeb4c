"""Several reports, requirement by requirement. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandcert.report import wording
from sandcert.report.model import Report, RequirementResult, Status


@dataclass(frozen=True)
class Cell:
    status: Status
    reason: str


@dataclass(frozen=True)
class Row:
    id: str
    title: str
    level: str
    cells: list[Cell]

    @property
    def differs(self) -> bool:
        return len({cell.status for cell in self.cells}) > 1

    @property
    def regressed(self) -> bool:
        """From the first run to the last: it no longer passes, or it newly fails."""
        before, after = self.cells[0].status, self.cells[-1].status
        newly_fails = after in ("fail", "waived") and before not in ("fail", "waived")
        return newly_fails or (before == "pass" != after)

    @property
    def improved(self) -> bool:
        return self.cells[-1].status == "pass" != self.cells[0].status


@dataclass(frozen=True)
class Comparison:
    names: list[str]
    reports: Sequence[Report]
    checklist: list[Row]
    rows: list[Row]

    @property
    def caveats(self) -> list[str]:
        found = [
            f"{name} is not a certificate: {'; '.join(reasons)}."
            for name, report in zip(self.names, self.reports, strict=True)
            if (reasons := wording.not_a_certificate(report))
        ]
        if len({report.run.requirement_set for report in self.reports}) > 1:
            found.append("The runs used different requirement sets, so one id may not mean the same in each.")
        return found


def compare(names: list[str], reports: Sequence[Report]) -> Comparison:
    by_id = [{each.id: each for each in report.results} for report in reports]
    known = {name: result for results in by_id for name, result in results.items()}
    rows = [
        Row(
            name,
            result.title,
            result.level,
            [_cell(own.get(name), each) for own, each in zip(by_id, reports, strict=True)],
        )
        for name, result in known.items()
    ]
    checklist = [
        Row(items[0].id, items[0].title, "", [Cell(item.status, item.reason) for item in items])
        for items in zip(*(report.checklist for report in reports), strict=False)
    ]
    return Comparison(names, reports, checklist, rows)


def _cell(result: RequirementResult | None, report: Report) -> Cell:
    if result is None:
        return Cell("not_tested", "not in this run")
    return Cell(*wording.credited(result, report))
