"""Faults in a dual-track task platform."""

import threading

from sandcert.contract.errors import Refused

from .wrappers import Overlay, changed

EVENT_PAGE = 100


def approval_ignores_hash(sound):
    """An approval is recorded for whatever is staged at the path now, not for the hash that the approver saw."""

    def approve(task_id, path, sha256, approver):
        staged = {each.path: each.sha256 for each in sound.tasks.get(task_id).artifacts}
        return sound.artifacts.approve(task_id, path, staged.get(path) or sha256, approver)

    return Overlay(sound, artifacts={"approve": approve})


def merge_stops_halfway_on_conflict(sound):
    """Conflicts are found only as each file is copied, so the files before a conflicting one stay merged."""

    def merge(task_id, paths):
        try:
            return sound.artifacts.merge(task_id, paths)
        except Refused as refusal:
            if refusal.code == "conflict":
                for path in paths:
                    sound.artifacts.merge(task_id, (path,))
            raise

    return Overlay(sound, artifacts={"merge": merge})


def unreachable_reported_as_gone(sound):
    """Any error from the provider is taken for "no such sandbox", so an outage reads `gone`, not `unknown`."""

    def guessed(record):
        return changed(record, environment="gone") if record.environment == "unknown" else record

    return Overlay(
        sound,
        sessions={
            "status": lambda session_id: guessed(sound.sessions.status(session_id)),
            "find": lambda task_id: guessed(sound.sessions.find(task_id)),
        },
        tasks={"get": lambda task_id: guessed(sound.tasks.get(task_id))},
    )


def used_permits_forgotten_on_restart(sound):
    """Which permits were used is kept in memory only, so after a restart an unexpired one works again."""
    lock = threading.Lock()
    issued = {}
    forgotten = set()

    def confirm(task_id, action, person):
        permit = sound.effects.confirm(task_id, action, person)
        with lock:
            issued[permit.token] = (task_id, action, person, permit.expires_at)
        return permit

    def perform(task_id, action, token):
        with lock:
            replayable = token in forgotten and issued[token][:2] == (task_id, action)
            if replayable:
                forgotten.discard(token)
        try:
            return sound.effects.perform(task_id, action, token)
        except Refused as refusal:
            if refusal.code != "permit_used" or not replayable:
                raise
            person, expires_at = issued[token][2:]
            if sound.clock.now() >= expires_at:
                raise
        return sound.effects.perform(task_id, action, sound.effects.confirm(task_id, action, person).token)

    def restart():
        sound.process.restart()
        with lock:
            forgotten.update(issued)

    return Overlay(sound, effects={"confirm": confirm, "perform": perform}, process={"restart": restart})


def session_events_first_page_only(sound):
    """A session's history is read from a paged store without following the cursor, so it ends at 100 events."""
    return Overlay(sound, sessions={"events": lambda session_id: sound.sessions.events(session_id)[:EVENT_PAGE]})


def apple_work_spills_to_linux(sound):
    """When no Mac is free, the scheduler sends Apple steps to a Linux sandbox in place of waiting."""

    def place(work, capacity):
        answer = sound.placement.place(work, capacity)
        if not answer.waits_for_mac:
            return answer
        home = "persistent" if answer.home == "persistent-mac" else "sandbox"
        return changed(answer, home=home, steps=dict.fromkeys(answer.steps, "sandbox"), waits_for_mac=False)

    return Overlay(sound, placement={"place": place})


FAULTS = (
    approval_ignores_hash,
    merge_stops_halfway_on_conflict,
    unreachable_reported_as_gone,
    used_permits_forgotten_on_restart,
    session_events_first_page_only,
    apple_work_spills_to_linux,
)
