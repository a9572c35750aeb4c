"""Faults in sessions, artifacts and permissions."""

import threading
from collections import defaultdict

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import digest

from .wrappers import Topic, with_topics


class RepeatsDropped(Topic):
    """History is de-duplicated by kind and text when it is loaded, so a turn that repeats an earlier one is lost."""

    def events(self, session_id):
        first = {}
        for event in self._inner.events(session_id):
            first.setdefault((event.kind, event.text), event)
        return tuple(first.values())


class UnreachableIsGone(Topic):
    """Any error from the provider counts as "not found", so a sandbox that cannot be reached is reported gone."""

    def status(self, session_id):
        return self._guess(self._inner.status(session_id))

    def find(self, task_id):
        return self._guess(self._inner.find(task_id))

    @staticmethod
    def _guess(status):
        return status.model_copy(update={"environment": "gone"}) if status.environment == "unknown" else status


class MergeFileByFile(Topic):
    """A merge checks and writes one file at a time, so a refusal halfway leaves the earlier files in the workspace."""

    def merge(self, task_id, paths):
        if len(paths) < 2:
            return self._inner.merge(task_id, paths)
        for path in paths:
            task = self._inner.merge(task_id, (path,))
        return task


class SizeCheckOnly(Topic):
    """A delivery's length is checked but its hash is only computed, never compared, so damaged bytes are staged."""

    def deliver(self, task_id, delivery):
        return self._inner.deliver(task_id, delivery.model_copy(update={"sha256": digest(delivery.data)}))


class PermitSpentOnSuccess(Topic):
    """A permit is marked as used only when its command succeeds, so an action that ends in an error can run again."""

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._issued = {}
        self._unspent = set()

    def confirm(self, task_id, action, person):
        permit = self._inner.confirm(task_id, action, person)
        self._issued[permit.token] = person, permit.expires_at
        return permit

    def perform(self, task_id, action, token):
        try:
            turn = self._inner.perform(task_id, action, token)
        except Refused as refusal:
            if refusal.code != "permit_used" or (task_id, action, token) not in self._unspent:
                raise
            person, expires_at = self._issued[token]
            if self._platform.clock.now() >= expires_at:
                raise
            turn = self._inner.perform(task_id, action, self._inner.confirm(task_id, action, person).token)
        if turn.exit_code == 0:
            self._unspent.discard((task_id, action, token))
        else:
            self._unspent.add((task_id, action, token))
        return turn


class NoFinally(Topic):
    """Revoking follows the command with no `finally`, so a lease stays open if the sandbox ends under the command."""

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._open = defaultdict(set)
        self._lock = threading.Lock()

    def run(self, task_id, command, variables, access_token):
        before = len(self._inner.leases(task_id))
        try:
            return self._inner.run(task_id, command, variables, access_token)
        except Exception:
            with self._lock:
                self._open[task_id].update(range(before, len(self._inner.leases(task_id))))
            raise

    def leases(self, task_id):
        return tuple(
            lease.model_copy(update={"revoked": False}) if index in self._open[task_id] else lease
            for index, lease in enumerate(self._inner.leases(task_id))
        )


FAULTS = {
    "repeated-turns-dropped": with_topics(sessions=RepeatsDropped),
    "unreachable-reported-gone": with_topics(sessions=UnreachableIsGone),
    "merge-file-by-file": with_topics(artifacts=MergeFileByFile),
    "delivery-hash-not-compared": with_topics(artifacts=SizeCheckOnly),
    "permit-spent-only-on-success": with_topics(effects=PermitSpentOnSuccess),
    "lease-open-after-exception": with_topics(credentials=NoFinally),
}
