"""The evidence gate, run in this process."""

from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import of_profile
from sandcert.settings import Settings


def gate(folder, **settings):
    """Each requirement's result, by id."""
    requirements = of_profile("evidence")
    with Bench(Settings(evidence=folder, **settings)) as bench:
        bench.start(requirements)
        return {each.id: bench.result(each) for each in requirements}


def objections(folder, **settings):
    """Whatever did not pass although it applies, in words, by id."""
    results = gate(folder, **settings).values()
    return {
        each.id: f"{each.status}: {each.reason}" for each in results if each.status not in ("pass", "not_applicable")
    }
