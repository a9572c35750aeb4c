from pathlib import Path

from sandcert_reference.rules.fleet_states import TRANSITIONS

PAGE = Path(__file__).parents[2] / "docs" / "fleet.md"


def test_the_state_diagram_is_drawn_from_the_table_of_transitions():
    arrows = "".join(f"    {before} --> {after}: {event}\n" for (before, event), after in TRANSITIONS.items())
    diagram = f"```mermaid\nstateDiagram-v2\n    [*] --> pending\n{arrows}```"
    assert diagram in PAGE.read_text(encoding="utf-8"), f"put this in {PAGE}:\n{diagram}"
