"""Steps that act on the whole platform: its time, its zone and its process."""

from sandcert.contract.platform.hooks import Clock, Process
from sandcert.engine.checks import NotApplicable
from sandcert.steps.fleet.world import Fleet, act


@act("time stands still")
def time_stands_still(fleet: Fleet) -> None:
    fleet.timeline.clock.now()


@act("<span> pass(?:es)?")
def time_passes(fleet: Fleet, span: str) -> None:
    fleet.timeline.let_pass(span)


@act("the server's time zone is UTC<hours>")
def set_zone(fleet: Fleet, hours: str) -> None:
    if not fleet.trial.has("clock"):
        raise NotApplicable("only the clock hook can change the server's time zone")
    clock = fleet.trial.topic(Clock)
    fleet.trial.cleanup.callback(clock.set_zone, None)
    clock.set_zone(int(hours))


@act("the platform restarts")
def restart(fleet: Fleet) -> None:
    fleet.trial.topic(Process).restart()
