"""An author's mistakes that show without running a requirement."""

from collections.abc import Iterator

from sandcert.contract.capabilities import OF_PROVIDER, OF_SANDBOX
from sandcert.contract.platform import topics
from sandcert.engine.requirement import Requirement
from sandcert.engine.scenario import definition
from sandcert.fixtures.faults import faults


def slips(requirement: Requirement) -> Iterator[str]:
    if not requirement.why:
        yield "it has no description that says why it matters"
    if not requirement.witnesses:
        yield "it has no witness"
    for name in set(requirement.witnesses) - faults(requirement.profile).keys():
        yield f"there is no fault {name}"
    offered = topics().keys() if requirement.kind == "platform" else OF_PROVIDER.keys() | OF_SANDBOX.keys()
    for name in set(requirement.needs) - offered:
        yield f"@needs:{name} is none of {', '.join(sorted(offered))}"
    steps = dict.fromkeys(step for case in requirement.cases for step in case.steps)
    if all(step.phase != "then" for step in steps):
        yield "it has no Then step"
    for step in steps:
        try:
            definition(requirement.profile, step)
        except LookupError as error:
            yield str(error)
            return  # the rows of an outline would each say it again
