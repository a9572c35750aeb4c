"""What the gate asks of evidence. Each check yields what is wrong, in words, and nothing if all is well.

A check of one task raises `NoGround` if the task holds nothing of its kind, and `CannotTell` if it cannot judge.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sandcert.evidence.folder import Reading
from sandcert.evidence.task import CannotTell, NoGround, Task


@dataclass
class Judgement:
    findings: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    judged: int = 0
    """How many tasks gave ground."""
    no_ground: str = ""


def of_each_task(reading: Reading, check: Callable[[Task], Iterable[str]]) -> Judgement:
    judgement = Judgement(unknown=[] if reading.tasks else ["no task was found"])
    for task in reading.tasks:
        where = f"{task.folder.removesuffix('/')}: " if task.folder else ""
        try:
            for finding in check(task):
                judgement.findings.append(where + finding)
            judgement.judged += 1
        except CannotTell as why:
            judgement.unknown.append(f"{where}{why}")
        except NoGround as why:
            judgement.no_ground = str(why)
    return judgement


def of_folder(reading: Reading, check: Callable[[Reading], Iterable[str]]) -> Judgement:
    judgement = Judgement(unknown=[] if reading.tasks else ["no task was found"], judged=len(reading.tasks))
    try:
        for finding in check(reading):
            judgement.findings.append(finding)
    except CannotTell as why:
        judgement.unknown.append(str(why))
    return judgement
