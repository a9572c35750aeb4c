"""The state machines, as steps. Hypothesis is loaded only when one runs."""

from sandcert.steps.fleet.world import Fleet, fact

_SEQUENCES = "over <rounds> generated sequences of <count> moves by 3 users in 2 organisations"


@fact(f"{_SEQUENCES}, enrollment keeps these rules")
def enrollment_keeps_rules(fleet: Fleet, rounds: int, count: int) -> None:
    from sandcert.properties.fleet_tickets import TicketMachine

    TicketMachine.explore(fleet, rounds, count)


@fact(f"{_SEQUENCES}, the fleet keeps these rules")
def fleet_keeps_rules(fleet: Fleet, rounds: int, count: int) -> None:
    from sandcert.properties.fleet_routing import RoutingMachine

    RoutingMachine.explore(fleet, rounds, count)
