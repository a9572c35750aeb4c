"""Joins the parts of a run that `--shard` split. Pure."""

from collections.abc import Sequence

from sandcert.contract.errors import UsageError
from sandcert.report.model import Report, RequirementResult
from sandcert.report.verdict import conclude

# These say how a part was run, not what was tested.
_MAY_DIFFER = ("shard", "workers", "tx", "config", "max_sandboxes")


def merge(reports: Sequence[Report]) -> Report:
    parts: dict[int, Report] = {}
    first = _identity(reports[0])
    for report in reports:
        if differing := [name for name, value in _identity(report).items() if value != first[name]]:
            raise UsageError(f"these are not parts of one run: they differ in {', '.join(differing)}")
        number, count = _shard(report)
        if parts.setdefault(number, report) is not report:
            raise UsageError(f"part {number} of {count} was given twice")
    runs = [parts[number].run for number in sorted(parts)]
    # A part opens only the targets that its requirements need.
    targets = {target.kind: target for run in runs for target in run.targets}
    if any(target.versions != targets[target.kind].versions for run in runs for target in run.targets):
        raise UsageError("these are not parts of one run: they found different versions of the target")
    run = runs[0].model_copy(
        update={
            "started": min(each.started for each in runs),
            "finished": max(each.finished for each in runs),
            "configuration": {name: value for name, value in runs[0].configuration.items() if name != "shard"},
            "targets": list(targets.values()),
            "left_behind": [line for each in runs for line in each.left_behind],
            "baseline_problems": list(dict.fromkeys(line for each in runs for line in each.baseline_problems)),
        }
    )
    merged = conclude(run, [_tried(index, each, parts) for index, each in enumerate(reports[0].results)])
    # Even a missing part that held only SHOULDs must not go unnoticed.
    whole = len(parts) == _shard(reports[0])[1]
    return merged if whole or merged.verdict == "fail" else merged.model_copy(update={"verdict": "incomplete"})


def _tried(index: int, listed: RequirementResult, parts: dict[int, Report]) -> RequirementResult:
    if listed.shard is None:
        return listed
    if listed.shard in parts:
        return parts[listed.shard].results[index]
    return listed.model_copy(update={"selected": True, "reason": f"part {listed.shard} of the run is missing"})


def _shard(report: Report) -> tuple[int, int]:
    number, _, count = str(report.run.configuration.get("shard")).partition("/")
    if not (number.isdecimal() and count.isdecimal()):
        raise UsageError("only reports that were made with --shard can be merged")
    return int(number), int(count)


def _identity(report: Report) -> dict[str, object]:
    run = report.run
    return {
        "the number of parts": _shard(report)[1],
        "the version of sandcert": (run.suite_version, run.requirement_set),
        "targets or options": {name: value for name, value in run.configuration.items() if name not in _MAY_DIFFER},
        "their requirements": [(each.id, each.shard) for each in report.results],
    }
