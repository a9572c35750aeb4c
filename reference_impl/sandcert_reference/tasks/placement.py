"""The `placement` topic, which is all pure rules."""

from sandcert.contract.platform.placement import (
    Advice,
    Capacity,
    Exposure,
    Layer,
    Place,
    Rebuildability,
    Recipe,
    Safety,
    StateKind,
    Team,
    Work,
)
from sandcert_reference.rules import placement, rebuilding, safety
from sandcert_reference.site import Service


class Placement(Service):
    def place(self, work: Work, capacity: Capacity) -> Place:
        return placement.place(work, capacity)

    def rebuildability(self, recipe: Recipe) -> Rebuildability:
        return rebuilding.rebuildability(recipe)

    def layer(self, state: StateKind) -> Layer:
        return rebuilding.layer(state)

    def safety(self, exposure: Exposure) -> Safety:
        return safety.safety(exposure)

    def advise(self, team: Team, capacity: Capacity) -> Advice:
        return placement.advise(team, capacity)
