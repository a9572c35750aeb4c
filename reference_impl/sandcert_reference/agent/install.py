"""The agent's life on a computer: enrolled once, run any number of times, uninstalled."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from pydantic import AnyHttpUrl, ValidationError

from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.platform.machines import GateMode
from sandcert_reference.agent.agent import TURNED_AWAY, Agent, Parts, host_facts, log
from sandcert_reference.agent.dial import Line, stay_connected
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home, Identity, Permissions, load, save
from sandcert_reference.agent.owner import Owner
from sandcert_reference.agent.spool import Spool


@contextlib.contextmanager
def alone(home: Home) -> Iterator[None]:
    home.create()
    with (home.folder / "running.lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError("an agent is running for this user; stop it first") from None
        yield


def enroll(home: Home, url: str, ticket: str, work_dir: Path, mode: GateMode | None, confine: Path | None) -> None:
    """All that can fail here is tried before the ticket is spent."""
    try:
        url = str(AnyHttpUrl(url.strip()))
    except ValidationError:
        raise UsageError("--url must be an http or https URL") from None
    if home.identity.exists() and not _was_turned_away(home):
        raise UsageError("this computer is enrolled already: use `sandcert-agent run`, or `uninstall` first")
    place = Place(home, work_dir.resolve(), confine and confine.resolve())
    if place.confine and not place.work_dir.is_relative_to(place.confine):
        raise UsageError("--work-dir must be inside --confine")
    place.work_dir.mkdir(parents=True, exist_ok=True)
    permissions = load(Permissions, home.permissions) if home.permissions.exists() else Permissions()
    permissions.mode = mode or permissions.mode
    save(permissions, home.permissions)
    enrolled = Line(url).enroll(ticket.strip(), host_facts(place))
    _set_spool_aside(home)
    confined = place.confine and str(place.confine)
    save(Identity(url=url, work_dir=str(place.work_dir), confine=confined, **enrolled.model_dump()), home.identity)
    log.info("enrolled as %s, with the gate in the mode %s", enrolled.sandbox_id, permissions.mode)


def run(home: Home) -> None:
    """Refusals: `revoked`."""
    agent, line = assemble(home)
    agent.start()
    try:
        stay_connected(agent, line)
    except KeyboardInterrupt:  # how its owner ends it
        return
    finally:
        agent.stop()
    raise Refused("revoked", "the platform no longer accepts this computer; enrol it again with a new ticket")


def uninstall(home: Home) -> None:
    """The owner's own files stay: permissions.json, mcp.json and the work folder."""
    agent, line = assemble(home)
    try:
        agent.drain()
        line.uninstall()
    except Refused as no:
        if no.code not in TURNED_AWAY:
            raise
    finally:
        agent.stop()
    _set_spool_aside(home)
    home.identity.unlink()


def assemble(home: Home) -> tuple[Agent, Line]:
    if not home.identity.exists():
        raise UsageError("this computer is not enrolled: use the install command that the platform gave you")
    identity = load(Identity, home.identity)
    place = Place(home, Path(identity.work_dir), Path(identity.confine) if identity.confine else None)
    line = Line(identity.url, identity.credential)
    return Agent(place, line, Owner(), Parts()), line


def _was_turned_away(home: Home) -> bool:
    identity = load(Identity, home.identity)
    try:
        Line(identity.url, identity.credential).upload([])
    except Refused as no:
        return no.code in TURNED_AWAY
    return False


def _set_spool_aside(home: Home) -> None:
    """What a revoked sandbox could not upload is kept, but must not be sent in the name of the next owner."""
    spool = Spool(home.spool)
    while (oldest := spool.oldest())[0]:
        with (home.folder / "unsent.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(f"{decision.model_dump_json()}\n" for decision in oldest[0])
        spool.acknowledge(oldest[1])
    spool.close()
    home.spool.unlink()
