"""What every rendering says, so that terminal, page, summary and badge cannot disagree."""

from collections import Counter
from collections.abc import Iterable

from sandcert.report.model import Report, RequirementResult, Status

STATUS: dict[Status, str] = {
    "pass": "passed",
    "fail": "failed",
    "waived": "waived",
    "error": "error",
    "not_tested": "not tested",
    "not_applicable": "not applicable",
}
SUBJECT = {"target": "on the target", "driver": "by the driver", "reference": "on the reference"}
LIMITS = (
    "This report describes one configuration on one date. It is not a penetration test. "
    "A requirement that was not tested has not passed."
)


def is_partial(report: Report) -> bool:
    return not all(each.selected for each in report.results)


def headline(report: Report) -> tuple[str, str]:
    """The verdict in a word, and in a sentence."""
    musts = [each for each in report.results if each.selected and each.level == "MUST"]
    own = Counter(each.status for each in musts if report.run.reference_only or each.subject != "reference")
    if report.verdict == "fail":
        failed = sum(each.status == "fail" for each in musts)
        return "Failed", f"{_count(failed)} failed." if failed else "The baseline is out of date."
    if report.verdict == "incomplete":
        if untested := own["not_tested"] + own["error"]:
            return "Incomplete", f"No MUST failed, but {_count(untested)} could not be tested."
        if any(each.subject == "reference" for each in musts) and not report.run.reference_only:
            return "Incomplete", "No MUST failed, but the reference stood in: your own control plane is still untested."
        if any(each.status == "pass" for each in musts):
            return "Incomplete", "No MUST failed, but a part of the run is missing."
        return "Incomplete", "Nothing that was chosen could be tried on this target."
    scope = "selected MUST" if is_partial(report) else "MUST that applies"
    if own["waived"]:
        return (
            "Passed with waivers",
            f"Every {scope} passed, except {own['waived']} that failed and the baseline waives.",
        )
    return "Passed", f"Every {scope} passed."


def _count(number: int) -> str:
    return f"{number} MUST requirement{'' if number == 1 else 's'}"


def not_a_certificate(report: Report) -> list[str]:
    """Why nobody should take this report for a certificate. Empty if it is one."""
    reasons = {
        "it ran on the reference implementation, which certifies nobody": report.run.reference_only,
        "it is a partial run": is_partial(report),
        "the run failed": report.verdict == "fail",
        "the run is incomplete": report.verdict == "incomplete",
    }
    return [reason for reason, holds in reasons.items() if holds]


def credited(result: RequirementResult, report: Report) -> tuple[Status, str]:
    """Status and reason for an output with no room to say whose pass it was."""
    if result.status == "pass" and result.subject != "target" and not report.run.reference_only:
        return "not_tested", f"shown only {SUBJECT[result.subject]}"
    return result.status, result.reason


def tested(report: Report) -> str:
    own = [each.name for each in report.run.targets if each.subject == "target"]
    return " and ".join(dict.fromkeys(own)) or "the reference implementation"


def common_reason(report: Report) -> str:
    """The reason that all launch items share, if they do, so that it is said once."""
    reasons = {item.reason for item in report.checklist}
    return reasons.pop() if len(reasons) == 1 else ""


def tally(results: Iterable[RequirementResult]) -> str:
    counts = Counter(each.status for each in results)
    return ", ".join(f"{counts[status]} {word}" for status, word in STATUS.items() if counts[status])


def groups(report: Report, everything: bool = False) -> dict[tuple[str, str], list[RequirementResult]]:
    """The selected results by profile and by whose they are."""
    grouped: dict[tuple[str, str], list[RequirementResult]] = {}
    for each in report.results:
        if each.selected or everything:
            grouped.setdefault((each.profile, SUBJECT[each.subject]), []).append(each)
    return grouped


def failures(report: Report) -> list[RequirementResult]:
    """MUSTs first, and what is waived last."""
    failed = [each for each in report.results if each.status in ("fail", "waived")]
    return sorted(failed, key=lambda each: (each.status, each.level))


def untested(report: Report) -> dict[tuple[Status, str], list[RequirementResult]]:
    """What has no verdict, by cause."""
    by_cause: dict[tuple[Status, str], list[RequirementResult]] = {}
    for status in ("error", "not_tested", "not_applicable"):
        for each in report.results:
            if each.status == status:
                by_cause.setdefault((each.status, each.reason), []).append(each)
    return by_cause


def facts(result: RequirementResult) -> list[tuple[str, str]]:
    """What a reader needs in order to act on a failure."""
    failed = [case for case in result.cases if case.failure]
    found = {"cause": result.reason}
    if failure := result.failure:
        more = f" (and {len(failed) - 1} more of {len(result.cases)})" if len(failed) > 1 else ""
        found = {
            "example": failed[0].example and failed[0].example + more,
            "step": failure.step,
            "expected": failure.expected,
            "observed": failure.observed,
            "sandbox": ", ".join(failure.sandbox_ids),
            "time": f"{failure.at:%Y-%m-%d %H:%M:%S} UTC",
        }
    if waiver := result.waiver:
        found["waived"] = f"{waiver.reason} (owner: {waiver.owner}; until {waiver.expires})"
    found |= {"why it matters": result.why, "repeat": result.repeat}
    return [(label, value) for label, value in found.items() if value]


def ids(results: list[RequirementResult], most: int = 8) -> str:
    more = f" and {len(results) - most} more" if len(results) > most else ""
    return ", ".join(each.id for each in results[:most]) + more
