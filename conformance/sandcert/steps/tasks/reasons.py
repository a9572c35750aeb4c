"""What a reason must tell, in whatever words."""

import re

from pytest_bdd import parsers, then

from sandcert.engine.checks import expect
from sandcert.steps.tasks.drill import Drill, quoted

_REFUSED = r'it is refused with (?P<causes>"\w+"(?: or "\w+")*)'


def _loosely(text: str) -> str:
    return re.sub("[-_]", " ", text.casefold())


def _expect_names(reason: str, names: list[str]) -> None:
    """Each as a whole word. Scripts that leave no space round a name are fine."""
    for name in names:
        named = re.search(rf"(?<!\w){re.escape(_loosely(name))}(?!\w)", _loosely(reason), re.ASCII)
        expect(named, f"a reason that names {name!r}", repr(reason))


@then(parsers.re(rf"{_REFUSED}, and a reason is given"))
def refused_with_a_reason(drill: Drill, causes: str) -> str:
    refusal = drill.judge().refusal(*quoted(causes))
    told = refusal.message and _loosely(refusal.message).strip() not in ("", _loosely(refusal.code))
    expect(told, "a reason beside the code", repr(refusal.message))
    return refusal.message


@then(parsers.re(rf'{_REFUSED}, for a reason that names (?P<names>".*")'))
def refused_naming(drill: Drill, causes: str, names: str) -> None:
    _expect_names(refused_with_a_reason(drill, causes), quoted(names))


@then(parsers.re(rf"{_REFUSED}, for a reason that names the task's input version, or its first 7 characters"))
def refused_naming_the_version(drill: Drill, causes: str) -> None:
    reason, version = refused_with_a_reason(drill, causes), drill.input_versions[-1]
    expect(version[:7] in reason, f"a reason that names {version!r}", repr(reason))


@then(parsers.re(r'the reason names (?P<names>".*")'))
def answer_names(drill: Drill, names: str) -> None:
    _expect_names(drill.judge().value().reason, quoted(names))
