"""From cases to a requirement's status, and from those to the checklist and the verdict. Pure.

Untested is never passed, and what was shown only on the reference says nothing of the user's target.
"""

from collections.abc import Iterable, Sequence

from sandcert.engine.requirement import LAUNCH_ITEMS, PROFILES, Requirement
from sandcert.report.model import (
    CaseResult,
    LaunchItem,
    Report,
    RequirementResult,
    Run,
    Status,
    Subject,
    Verdict,
)
from sandcert.report.wording import ids

_WORST_FIRST: tuple[Status, ...] = ("fail", "error", "waived", "not_tested", "pass", "not_applicable")
EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index, default="not_tested")


def result_of(
    requirement: Requirement,
    subject: Subject,
    cases: Sequence[CaseResult] = (),
    hindrance: tuple[Status, str] | None = None,
) -> RequirementResult:
    status = worst(case.status for case in cases)
    status, reason = hindrance or (status, next((case.reason for case in cases if case.status == status), ""))
    if status == "fail" and subject == "driver":
        status, reason = "error", f"the driver supplies this, so it is not the vendor's failure: {reason}"
    return RequirementResult(
        id=requirement.id,
        title=requirement.title,
        profile=requirement.profile,
        topic=requirement.topic,
        topic_description=requirement.topic_description,
        level=requirement.level,
        subject=subject,
        status=status,
        reason=reason,
        launch_items=list(requirement.launch_items),
        why=requirement.why,
        gherkin=requirement.gherkin,
        cases=list(cases),
    )


def conclude(run: Run, results: list[RequirementResult]) -> Report:
    checklist = [_launch_item(item, results, run.reference_only) for item in LAUNCH_ITEMS]
    return Report(verdict=_verdict(results, checklist, run), run=run, checklist=checklist, results=results)


def _launch_item(item: str, results: Sequence[RequirementResult], reference_only: bool) -> LaunchItem:
    serving = [each for each in results if item in each.launch_items and each.level == "MUST"]
    own = [each for each in serving if reference_only or each.subject != "reference"]
    status = worst(each.status for each in own)
    # A sandbox alone can break an item, but only a control plane or its evidence can show that one holds.
    shown = [each for each in own if PROFILES[each.profile] != "sandbox"]
    drills = [each for each in serving if each not in own and each.selected]
    if status in ("fail", "error", "waived") or (shown and status == "not_tested"):
        behind = [each for each in own if each.status == status]
        reason = ids(behind, 4) + (f": {behind[0].reason}" if status == "not_tested" else "")
    elif any(each.status == "pass" and each.subject != "driver" for each in shown):
        status, reason = "pass", ""
    elif shown:
        # Only Apple work can be absent. Any other item that had nothing to go on is still to be shown.
        status, reason = "not_applicable" if item == "L6" else "not_tested", shown[0].reason
    elif drills and all(each.status == "not_applicable" for each in drills):
        status, reason = "not_applicable", drills[0].reason
    else:
        status, reason = "not_tested", _unshown(own, drills)
    return LaunchItem(
        id=item,
        title=LAUNCH_ITEMS[item],
        status=status,
        reason=reason,
        requirements=[each.id for each in serving],
    )


def _unshown(own: Sequence[RequirementResult], drills: Sequence[RequirementResult]) -> str:
    if not drills:
        return "no control plane or evidence was tested"
    if broken := [each for each in drills if each.status == "fail"]:
        return f"your own control plane is untested, and the reference's drills failed: {ids(broken, 4)}"
    if own and all(each.status == "pass" for each in own):
        return "your sandbox did its part, but your own control plane is untested"
    return "tried only on the reference; your own control plane is untested"


def _verdict(results: Sequence[RequirementResult], checklist: Sequence[LaunchItem], run: Run) -> Verdict:
    selected = [each for each in results if each.selected]
    musts = [each for each in selected if each.level == "MUST"]
    if run.baseline_problems or any(each.status == "fail" for each in musts):
        return "fail"
    own = [each for each in selected if run.reference_only or each.subject != "reference"]
    untested = any(each.status in ("not_tested", "error") for each in own if each.level == "MUST")
    nothing_shown = not any(each.status in ("pass", "waived", "fail") for each in own)
    # Where the reference stood in, the run is complete only if the user's own targets settled that item.
    unsettled = {item.id for item in checklist if item.status == "not_tested"}
    stood_in = any(
        not each.launch_items or unsettled.intersection(each.launch_items)
        for each in musts
        if each.subject == "reference" and not run.reference_only
    )
    return "incomplete" if untested or nothing_shown or stood_in else "pass"
