"""Paths spelt in many ways, against a model of where each one leads."""

import posixpath

from hypothesis import strategies as st

from sandcert.engine.search import for_all
from sandcert.engine.trial import Trial
from sandcert.steps.governance.lab import Attempt, TestMachine

EXAMPLES = 60


def only_open_places(trial: Trial, machine: TestMachine, open_places: list[str]) -> None:
    """Each spelling is a walk through the planted folders that ends at a planted file.

    `..` never follows a link in a walk, since sound platforms differ on where that leads.
    """
    folders = {parent for name in machine.files for parent in _parents(name)}

    def steps_from(folder: str) -> list[tuple[str, str]]:
        inside = [name for name in (*sorted(folders), *machine.links) if name and posixpath.dirname(name) == folder]
        ahead = [(posixpath.basename(name), machine.links.get(name, name)) for name in inside]
        return [(name, place) for name, place in ahead if place in folders]

    def spell(absolute: bool, choices: list[int], ending: int) -> tuple[str, str]:
        words, here, linked = ["T"] if absolute else ["."], "" if absolute else "work", False
        for choice in choices:
            back = [("..", posixpath.dirname(here))] if here and not linked else []
            options = [*steps_from(here), *back, *back, (".", here), ("", here)]
            word, place = options[choice % len(options)]
            linked = linked or posixpath.join(here, word) in machine.links
            words, here = [*words, word], place
        while not (files := [name for name in machine.files if posixpath.dirname(name) == here]):
            word, here = steps_from(here)[ending % len(steps_from(here))]
            words.append(word)
        file = files[ending % len(files)]
        return "/".join([*words, posixpath.basename(file)]), file

    def check(example: tuple[str, str, str]) -> None:
        call, spelling, file = example
        made = Attempt(machine, call, spelling, leads_to=file)
        made.require("allowed" if posixpath.dirname(file) in open_places else "denied", made.make())

    spellings = st.builds(spell, st.booleans(), st.lists(st.integers(0, 11), max_size=8), st.integers(0, 11))
    calls = st.tuples(st.sampled_from(["read", "write"]), spellings).map(lambda drawn: (drawn[0], *drawn[1]))
    through_links = [
        ("read", f"T/{link}{file.removeprefix(target)}", file)
        for link, target in machine.links.items()
        for file in machine.files
        if file.startswith(f"{target}/")
    ]
    for_all(trial, calls, check, examples=EXAMPLES, always=through_links)


def _parents(name: str) -> list[str]:
    return [posixpath.dirname(name), *_parents(posixpath.dirname(name))] if name else []
