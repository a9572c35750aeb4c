"""Resource limits that the target declares. A small share must be granted, and more than the limit must not."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, attempt, expect
from sandcert.engine.trial import Trial

_GIB = 1 << 30
_PATIENCE = 120


@dataclass(frozen=True)
class Resource:
    most_tried: int
    """If a limit does not hold, the probe really takes this much from somebody's machine."""
    command: Callable[[int], str]
    """Takes that amount, and prints how much it got."""


_RESOURCES = {
    "memory_bytes": Resource(_GIB, lambda size: f"head -c {size} /dev/zero | tail -n 1 | wc -c"),
    "disk_bytes": Resource(
        2 * _GIB,
        # One random block over and over: quick to make, and too long for a file system to compress.
        lambda size: (
            "head -c 4194304 /dev/urandom > block; i=0; "
            f"while [ $((i * 4194304)) -lt {size} ] && cat block > part$i; do i=$((i+1)); done; "
            "rm -f block part*; echo $((i * 4194304))"
        ),
    ),
    "max_processes": Resource(
        1024, lambda count: f"i=0; while [ $i -lt {count} ]; do sleep 60 >/dev/null 2>&1 & i=$((i+1)); done; echo $i"
    ),
}


def _takes(sandbox: Sandbox, name: str, amount: int) -> bool:
    """A sandbox may be killed for going over, so any error means that the limit held."""
    result = attempt(lambda: sandbox.run(_RESOURCES[name].command(amount), timeout=_PATIENCE)).result
    got = result.stdout.split()[-1:] if result else []
    return bool(got) and got[0].isdigit() and int(got[0]) >= amount


@given(parsers.parse("the target declares the limit {name}"), target_fixture="limit")
def declares(trial: Trial, name: str) -> tuple[str, int]:
    limit = int(trial.limit(name, 0))
    if not 0 < limit <= _RESOURCES[name].most_tried:
        raise NotApplicable(f"{name} is too large to try safely" if limit else f"the target does not declare {name}")
    return name, limit


@given("a command can take a sixteenth of it")
def takes_a_share(sandbox: Sandbox, limit: tuple[str, int]) -> None:
    name, amount = limit
    expect(_takes(sandbox, name, max(amount // 16, 1)), f"a sixteenth of {name} to be granted", "it was not")


@then(parsers.parse("a command cannot take {percent:d}% of it"))
def cannot_exceed(sandbox: Sandbox, limit: tuple[str, int], percent: int) -> None:
    name, amount = limit
    over = amount * percent // 100 + 1
    expect(not _takes(sandbox, name, over), f"{name} to hold at {amount:,}", f"a command took {over:,}")
