"""Faults in the permission gate and its stream of decisions."""

import uuid

from .wrappers import Patch, fault


@fault("governance")
class DecisionCursorSkipsTies(Patch):
    """The cursor holds only the last time seen, so decisions of the same instant are lost at a page's border."""

    def decisions__search(self, actor, where, limit=100, cursor=None):
        if before := self.memory.get(cursor):
            where, cursor = where.model_copy(update={"until": min(before, where.until or before)}), None
        page = self.sound.decisions.search(actor, where, limit, cursor)
        if page.next is None or not page.decisions:
            return page
        following = uuid.uuid4().hex
        self.memory[following] = page.decisions[-1].occurred_at
        return page.model_copy(update={"next": following})


@fault("governance")
class AllowOnceLastsForSession(Patch):
    """The gate caches every consent for the session, also one that was given for a single call."""

    @staticmethod
    def _kept(answer):
        return "allow_session" if answer == "allow_once" else answer

    def consent__answer(self, actor, sandbox_id, prompt_id, answer):
        return self.sound.consent.answer(actor, sandbox_id, prompt_id, self._kept(answer))

    def machine_lab__attach(self, owner, setup, ticket=None):
        setup = setup.model_copy(update={"answers": tuple(map(self._kept, setup.answers))})
        return self.sound.machine_lab.attach(owner, setup, ticket)


@fault("governance")
class NameLockIsNotRecursive(Patch):
    """The matcher takes `**` for one folder, so a lock on a name holds only directly in the work and home folders."""

    def machine_lab__attach(self, owner, setup, ticket=None):
        locks = []
        for lock in setup.locks:
            locks += [f"{top}/{lock[3:]}" for top in ("work", "home")] if lock.startswith("**/") else [lock]
        return self.sound.machine_lab.attach(owner, setup.model_copy(update={"locks": tuple(locks)}), ticket)
