"""Reports made by hand, for testing what is done with one."""

from datetime import UTC, datetime

from sandcert.engine.requirement import LAUNCH_ITEMS
from sandcert.report.model import CaseResult, Failure, RequirementResult, Run, StepResult, TargetInfo
from sandcert.report.verdict import conclude

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def result(name="EXEC-001", status="pass", *, observed="exit code 0", example=None, **fields):
    failure = Failure(step="Then it is 42", phase="then", expected="42", observed=observed, example=example, at=NOON)
    steps = [
        StepResult(phase="given", text="Given a sandbox", status="pass", observations=["create() -> <box-1>"]),
        StepResult(phase="then", text="Then it is 42", status=status, observations=[observed]),
    ]
    defaults = {
        "title": f"The title of {name}",
        "profile": "exec",
        "topic": "Exit codes",
        "level": "MUST",
        "subject": "target",
        "reason": "" if status == "pass" else f"the reason for {name}",
        "gherkin": "Scenario: Exit codes come back\n  Given a sandbox\n  Then it is 42",
        "cases": [CaseResult(status=status, steps=steps, failure=failure if status in ("fail", "waived") else None)],
    }
    return RequirementResult(id=name, status=status, **(defaults | fields))


def launch_results(subject="target"):
    return [result(f"TASK-00{item[1]}", profile="tasks", launch_items=[item], subject=subject) for item in LAUNCH_ITEMS]


def report(*results, name="docker:busybox", **fields):
    defaults = {
        "suite_version": "0.1.0",
        "requirement_set": "1.0",
        "profiles": list(dict.fromkeys(each.profile for each in results)),
        "reference_only": False,
        "seed": 0,
        "started": NOON,
        "finished": NOON,
        "targets": [TargetInfo(kind="sandbox", name=name, subject="target")],
    }
    return conclude(Run(**(defaults | fields)), list(results))
