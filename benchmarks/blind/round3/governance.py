"""Faults in the permission gate and the stream of its decisions."""

from datetime import datetime

from .wrappers import Topic, with_topics


class FirstSessionSticks(Topic):
    """The client for a machine is cached with the id of the first conversation that used it.

    Later conversations go under that id, so consent given for one session holds for them all.
    """

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._first = {}

    def _session(self, actor, sandbox_id, session):
        return session and self._first.setdefault((actor, sandbox_id), session)

    def run(self, actor, sandbox_id, command, timeout=30, cwd="", session=""):
        return self._inner.run(actor, sandbox_id, command, timeout, cwd, self._session(actor, sandbox_id, session))

    def read(self, actor, sandbox_id, path, session=""):
        return self._inner.read(actor, sandbox_id, path, self._session(actor, sandbox_id, session))

    def write(self, actor, sandbox_id, path, data, session=""):
        self._inner.write(actor, sandbox_id, path, data, self._session(actor, sandbox_id, session))

    def list_files(self, actor, sandbox_id, path, session=""):
        return self._inner.list_files(actor, sandbox_id, path, self._session(actor, sandbox_id, session))

    def delete_file(self, actor, sandbox_id, path, session=""):
        self._inner.delete_file(actor, sandbox_id, path, self._session(actor, sandbox_id, session))


class TimestampCursor(Topic):
    """The cursor is the last row's time with no tie-breaker, so decisions that share it fall between two pages."""

    _PREFIX = "before:"

    def search(self, actor, where, limit=100, cursor=None):
        if cursor and cursor.startswith(self._PREFIX):
            until = datetime.fromisoformat(cursor.removeprefix(self._PREFIX))
            where, cursor = where.model_copy(update={"until": until}), None
        page = self._inner.search(actor, where, limit, cursor)
        if page.next is None:
            return page
        return page.model_copy(update={"next": self._PREFIX + page.decisions[-1].occurred_at.isoformat()})


class GlobalEventIds(Topic):
    """Uploads are de-duplicated by event id alone, so a decision is dropped if another machine has used its id."""

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._senders = {}

    def upload(self, credential, decisions):
        kept = [each for each in decisions if self._senders.get(each.event_id, credential) == credential]
        self._inner.upload(credential, kept)
        for each in kept:
            self._senders.setdefault(each.event_id, credential)


FAULTS = {
    "session-consent-shared": with_topics(machines=FirstSessionSticks),
    "decision-cursor-skips-ties": with_topics(decisions=TimestampCursor),
    "event-ids-collide-across-machines": with_topics(decision_uploads=GlobalEventIds),
}
