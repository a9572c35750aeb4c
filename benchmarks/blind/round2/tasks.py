"""Faults in tasks, sessions, artifacts and permissions."""

from contextlib import suppress
from types import SimpleNamespace

from sandcert.contract.errors import Refused

from .wrappers import Patch, fault

PAGE = 100


@fault("tasks")
class MergeGoesFileByFile(Patch):
    """Each artifact is checked and merged in turn, so a refusal leaves the earlier ones in the workspace."""

    def artifacts__merge(self, task_id, paths):
        for path in paths[:-1]:
            self.sound.artifacts.merge(task_id, (path,))
        return self.sound.artifacts.merge(task_id, paths)


@fault("tasks")
class HistoryStopsAtFirstPage(Patch):
    """The session store is read with its default page of 100 events, and later pages are never asked for."""

    def sessions__events(self, session_id):
        return self.sound.sessions.events(session_id)[:PAGE]


@fault("tasks")
class UnreachableReportedGone(Patch):
    """Any error from the provider is taken to mean that the environment is gone."""

    @staticmethod
    def _judge(record):
        return record.model_copy(update={"environment": "gone"}) if record.environment == "unknown" else record

    def sessions__status(self, session_id):
        return self._judge(self.sound.sessions.status(session_id))

    def sessions__find(self, task_id):
        return self._judge(self.sound.sessions.find(task_id))

    def tasks__get(self, task_id):
        return self._judge(self.sound.tasks.get(task_id))


@fault("tasks")
class PermitIgnoresCommand(Patch):
    """A permit is bound to its task and the kind of action, but not to the command that the person saw."""

    def effects__confirm(self, task_id, action, person):
        permit = self.sound.effects.confirm(task_id, action, person)
        self.memory[task_id, action.kind, permit.token] = SimpleNamespace(
            action=action, person=person, permit=permit, used=False
        )
        return permit

    def effects__perform(self, task_id, action, token):
        with self.lock:
            if given := self.memory.get((task_id, action.kind, token)):
                if given.used:
                    raise Refused("permit_used")
                if self.sound.clock.now() < given.permit.expires_at:
                    given.used = True
                    if action != given.action:
                        token = self.sound.effects.confirm(task_id, action, given.person).token
        return self.sound.effects.perform(task_id, action, token)


@fault("tasks")
class FailedCommandKeepsLease(Patch):
    """Credentials are revoked only on the path of success, so a failing command's lease stays open."""

    def credentials__run(self, task_id, command, variables, access_token):
        before = 0
        with suppress(Refused):
            before = len(self.sound.credentials.leases(task_id))
        turn = self.sound.credentials.run(task_id, command, variables, access_token)
        if turn.exit_code != 0:
            with self.lock:
                self.memory.setdefault(task_id, set()).update(range(before, before + len(variables)))
        return turn

    def credentials__leases(self, task_id):
        with self.lock:
            left_open = set(self.memory.get(task_id, ()))
        return tuple(
            lease.model_copy(update={"revoked": False}) if index in left_open else lease
            for index, lease in enumerate(self.sound.credentials.leases(task_id))
        )


@fault("tasks")
class EarlierInputVersionAccepted(Patch):
    """A delivery is checked against every input version that the task has had, not only the current one."""

    def tasks__change_inputs(self, task_id, inputs):
        self.memory[task_id, self.sound.tasks.get(task_id).input_version] = True
        return self.sound.tasks.change_inputs(task_id, inputs)

    def artifacts__deliver(self, task_id, delivery):
        if (task_id, delivery.input_version) in self.memory:
            delivery = delivery.model_copy(update={"input_version": self.sound.tasks.get(task_id).input_version})
        return self.sound.artifacts.deliver(task_id, delivery)
